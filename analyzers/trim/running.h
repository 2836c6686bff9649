/* Who runs on each CPU, and who waits for one. Far from a stretch, most switches are not shown. */
#ifndef PERFGATE_ANALYZERS_TRIM_RUNNING_H
#define PERFGATE_ANALYZERS_TRIM_RUNNING_H

#include "analyzers/trim/edge_state.h"

void running_follow(struct edges *edges, const struct event *event);
void running_open(struct edges *edges);
void running_close(struct edges *edges);

#endif
