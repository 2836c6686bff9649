/* The chosen process's inferences, and the operators and memory in those after warm-up. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_INFERENCES_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_INFERENCES_H

#include "analyzers/timeline/state.h"

void summarise_inference_times(struct timeline *timeline, struct trace_summary *summary);

#endif
