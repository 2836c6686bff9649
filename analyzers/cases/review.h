/* Reads a trace that perfgate recorded, as the description of its workload says to. */
#ifndef PERFGATE_ANALYZERS_CASES_REVIEW_H
#define PERFGATE_ANALYZERS_CASES_REVIEW_H

#include "analyzers/timeline/summary.h"

/* `slices` is the config's, or NULL. Release the summary even on failure. */
bool review_read(const char *path, const json_t *workload, const json_t *slices,
                 struct trace_summary *summary, struct error *error);

/*
 * What the runner must know while it can still record again: {lost_events, inferences_ns [],
 * init_ns, shortfall}. The last says why the trace does not cover the launch, if it does not.
 */
json_t *review_trace(const char *path, const json_t *workload);

#endif
