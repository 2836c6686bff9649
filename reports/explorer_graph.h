/* A model's graph as Google's Model Explorer reads it. */
#ifndef PERFGATE_REPORTS_EXPLORER_GRAPH_H
#define PERFGATE_REPORTS_EXPLORER_GRAPH_H

#include "base/json.h"

/* Model Explorer's name for a node, which the caller frees. */
char *explorer_node_id(const json_t *node, size_t index);

/* The graph in Model Explorer's own JSON, with a layer for what is inside each region. */
json_t *explorer_graph(const json_t *graph);

#endif
