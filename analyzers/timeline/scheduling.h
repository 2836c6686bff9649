/* Each thread's running and waiting: from context switches, and from the kernel's own totals. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SCHEDULING_H
#define PERFGATE_ANALYZERS_TIMELINE_SCHEDULING_H

#include "analyzers/timeline/state.h"

void scheduling_switch(struct timeline *timeline, const struct event *event);
void scheduling_wake(struct timeline *timeline, const struct event *event);
void scheduling_total(struct timeline *timeline, const struct event *event);
void scheduling_cpu_time(struct timeline *timeline, const struct event *event);
void scheduling_lose_track(struct timeline *timeline, const struct event *event);
#endif
