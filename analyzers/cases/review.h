/* Reads a trace that perfgate recorded, as the description of its workload says to. */
#ifndef PERFGATE_ANALYZERS_CASES_REVIEW_H
#define PERFGATE_ANALYZERS_CASES_REVIEW_H

#include "analyzers/timeline/summary.h"
#include "records/trace_review.h"
#include "records/workload.h"

/* `slices` is the config's, or NULL. Release the summary even on failure. */
bool review_read(const char *path, const struct workload_description *workload,
                 const json_t *slices, struct trace_summary *summary, struct error *error);

/* Release it with trace_review_release(). */
struct trace_review review_trace(const char *path, const struct workload_description *workload);

#endif
