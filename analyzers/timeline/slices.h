/* Each track's stack of slices, and what the slices that have a meaning add to an inference. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SLICES_H
#define PERFGATE_ANALYZERS_TIMELINE_SLICES_H

#include "analyzers/timeline/state.h"

void slices_begin(struct timeline *timeline, const struct event *event);
void slices_end(struct timeline *timeline, const struct event *event);
void slices_async(struct timeline *timeline, const struct event *event);
void slices_finish(struct timeline *timeline);

#endif
