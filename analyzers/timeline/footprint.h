/* The workload's memory over time, as the extremes of each stretch. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_FOOTPRINT_H
#define PERFGATE_ANALYZERS_TIMELINE_FOOTPRINT_H

#include "analyzers/timeline/state.h"

void footprint_memory(struct timeline *timeline, const struct event *event);
void footprint_start_inference(struct timeline *timeline, int64_t now_ns);
void footprint_reach(struct timeline *timeline, int64_t now_ns); /* extend `by_time` to here */
void footprint_release(struct footprint *footprint);

#endif
