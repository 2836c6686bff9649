/*
 * A model's graph without its weights, as JSON:
 *   format, operator_count, operators {name: count}, delegates [] {backend}
 *   inputs [], outputs []: {name, type, shape []}, with -1 for a dynamic dimension
 *   subgraphs [] []: for each node, {name, output, inputs, outputs}, the last two as shapes in text
 */
#ifndef PERFGATE_ANALYZERS_MODELS_MODEL_H
#define PERFGATE_ANALYZERS_MODELS_MODEL_H

#include "base/json.h"

struct model_format {
    const char *name;
    bool (*recognise)(struct span content);
    bool (*read)(struct span content, json_t *graph, struct error *error);
};

extern const struct model_format tflite_format;

bool model_recognise(struct span content);

/* NULL on failure. */
json_t *model_read(struct span content, struct error *error);
json_t *model_read_file(const char *path, struct error *error);

/* NULL if the graph, which may be NULL, has no such node. */
const json_t *model_node(const json_t *graph, int subgraph, int node);

#endif
