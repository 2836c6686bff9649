/* The bulk data that report.html draws. It is never judged, and stays out of result.json. */
#ifndef PERFGATE_ANALYZERS_CASES_VIEWS_H
#define PERFGATE_ANALYZERS_CASES_VIEWS_H

#include "analyzers/timeline/summary.h"
#include "records/side.h"

/*
 * Give the side `views`, with those of these that there is data for, each packed (base/packing.h):
 *   graph      as in models/model.h
 *   costs      unit ("ns" or "cycles"), total, has_delegate, shows_all_cpu_work, and
 *              parts [] {name, kind, node, cost, at [subgraph, index in the graph]} as they ran;
 *              where only gaps show a delegate's work, each operator's gap_before, and last_gap
 *   timeline   the summary's `clips`
 * The graph and the trace may be NULL.
 */
void views_add(struct side_result *side, const json_t *graph, const struct trace_summary *trace);

#endif
