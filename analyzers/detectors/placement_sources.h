/* What placement_of() builds on. `named` is the delegate that was asked for or logged, or "". */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_SOURCES_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_SOURCES_H

#include "analyzers/detectors/placement.h"

/* The evidence must have a trace with operators. */
json_t *placement_from_trace(const struct evidence *evidence, const char *named);

json_t *placement_from_graph(const json_t *graph, const char *named);

/* Give an entry of `operators` what the graph knows of its node. */
void placement_copy_node(json_t *entry, const json_t *node);

#endif
