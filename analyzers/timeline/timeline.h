/* Follows events in order of time, and hands each to the module for its kind. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_TIMELINE_H
#define PERFGATE_ANALYZERS_TIMELINE_TIMELINE_H

#include "analyzers/timeline/state.h"

struct timeline *timeline_new(const struct names *names, const struct trace_options *options);
void timeline_free(struct timeline *timeline);
void timeline_consume(void *context, const struct event *events, size_t count);
void timeline_finish(struct timeline *timeline);
/* An empty timeline that knows from the start what `first` learnt of threads and the recording. */
struct timeline *timeline_with_hindsight(const struct timeline *first);

#endif
