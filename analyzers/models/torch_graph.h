/* PyTorch's exported graph, as the JSON in an ETRecord gives it. */
#ifndef PERFGATE_ANALYZERS_MODELS_TORCH_GRAPH_H
#define PERFGATE_ANALYZERS_MODELS_TORCH_GRAPH_H

#include "analyzers/models/graph.h"

/* Append its nodes, each with its `debug_handle`. `is_main` also gives the model its two ends. */
void torch_graph_read(struct node_list *list, struct span text, bool is_main);

#endif
