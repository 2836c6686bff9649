/* The parts of a summary. Each is in a summarise_*.c. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_PARTS_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_PARTS_H

#include "analyzers/timeline/state.h"

void summarise_contents(const struct timeline *timeline, struct trace_contents *contents);
void summarise_inference_times(struct timeline *timeline, struct trace_summary *summary);
void summarise_threads(const struct timeline *timeline, const struct tally *steady,
                       struct thread_summary *threads);

/* The JSON that summary.h describes, or NULL if there is nothing to show. */
json_t *summarise_clips(const struct timeline *timeline, const struct trace_summary *summary);

#endif
