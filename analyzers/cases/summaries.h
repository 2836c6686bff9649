/* Sums up the metrics of one side, with the few points that its plots need. */
#ifndef PERFGATE_ANALYZERS_CASES_SUMMARIES_H
#define PERFGATE_ANALYZERS_CASES_SUMMARIES_H

#include "analyzers/timeline/summary.h"
#include "records/side.h"

/* Add every metric that its launches give, and their counts. `declared` may be NULL. */
void summarise_launches(struct side_result *side, const launch_samples *launches,
                        const metric_list *declared);

/* The same from a trace's inferences, as one launch, where nothing untraced is to be had. */
void summarise_inferences(struct side_result *side, const struct trace_summary *trace);

/* Add the points of a sustained run, and the latency of its first and last fifths. */
void summarise_sustained(struct side_result *side, const sustained_points *points);

/* Add what tracing cost, and the plot of memory. */
void summarise_tracing(struct side_result *side, const struct trace_summary *trace);

#endif
