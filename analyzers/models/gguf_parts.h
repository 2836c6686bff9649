/* The parts of the GGUF reader. */
#ifndef PERFGATE_ANALYZERS_MODELS_GGUF_PARTS_H
#define PERFGATE_ANALYZERS_MODELS_GGUF_PARTS_H

#include "analyzers/models/graph.h"

#define GGUF_MARK "GGUF"

/* gguf_file.c */

/*
 * Set the graph's `version`, add to its `tensors`, and return the file's metadata as model.h
 * describes it. The caller releases that, also after a failure, which is recorded in the graph.
 */
json_t *gguf_file_read(struct graph *graph, struct span content);

/* gguf_cache.c */

/*
 * Set `kv_bytes_per_token` and `sliding_window`, or else `kv_unstated_because`. The settings are
 * the architecture's own metadata, without its name in front.
 */
void gguf_cache_describe(json_t *graph, const json_t *settings);

/* gguf_types.c */

struct gguf_type {
    const char *name;
    uint32_t block_elements, block_bytes;
};

/* Of one tensor. NULL if it is unknown. */
const struct gguf_type *gguf_type_of(uint64_t code);

/* The recipe that chose each tensor's type, such as "Q4_K_M". NULL if it is unknown. */
const char *gguf_recipe_name(uint64_t file_type);

#endif
