/* The figures of one side, and the few points that its plots need. */
#ifndef PERFGATE_ANALYZERS_CASES_SUMMARIES_H
#define PERFGATE_ANALYZERS_CASES_SUMMARIES_H

#include "analyzers/timeline/summary.h"

/*
 * Add `metrics`, `inferences`, `launches` and `plots.latency_ns` to a side, from its launches:
 * [] {inferences_ns [], init_ns, peak_memory_bytes}, of which the last two may be absent. Where one
 * time stands for many, a launch also has inference_count and first_inference_ns.
 */
void metrics_from_launches(json_t *side, const json_t *launches);

/* The same from a trace's inferences, as one launch, where nothing untraced is to be had. */
void metrics_from_inferences(json_t *side, const struct trace_summary *trace);

/* Add `sustained`, and the metrics of its first and last fifths, from [] {latency_ns}, if any. */
void metrics_from_sustained(json_t *side, const json_t *points);

/* Add what tracing cost, and `plots.memory_bytes`. */
void metrics_from_trace(json_t *side, const struct trace_summary *trace);

#endif
