/* The header of one GGUF file, held to the rules by which ggml loads it. */
#ifndef PERFGATE_ANALYZERS_MODELS_GGUF_FILE_H
#define PERFGATE_ANALYZERS_MODELS_GGUF_FILE_H

#include "analyzers/models/graph.h"

#define GGUF_MARK "GGUF"

/*
 * Set the graph's `version`, add to its `tensors`, and return the file's metadata as model.h
 * describes it. The caller releases that, also after a failure, which is recorded in the graph.
 */
json_t *gguf_file_read(struct graph *graph, struct span content);

#endif
