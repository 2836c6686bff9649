/* How an inference's time is shared among its operators, and how that differs between two sides. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H
#define PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H

#include "analyzers/detectors/detector.h"

/*
 * In the order in which they run: [] {name, kind, node, shapes, share}; or NULL without evidence.
 * A delegate's kernel has the name, node and shapes of its operator where that is certain.
 */
json_t *breakdown_of(const struct evidence *evidence);

/*
 * Match two breakdowns by structure, and scale each to its side's latency:
 * [] {name, kind, node, old_node, new_ns, old_ns, state, reshaped}. The state is "same", "added",
 * "removed" or "left_delegate".
 */
json_t *breakdown_changes(const json_t *new, double new_ns, const json_t *old, double old_ns);

#endif
