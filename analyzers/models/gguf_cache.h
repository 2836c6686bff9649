/* What one token takes in a GGUF model's KV cache. */
#ifndef PERFGATE_ANALYZERS_MODELS_GGUF_CACHE_H
#define PERFGATE_ANALYZERS_MODELS_GGUF_CACHE_H

#include "base/json.h"

/*
 * Set `kv_bytes_per_token` and `sliding_window`, or else `kv_unstated_because`. The settings are
 * the architecture's own metadata, without its name in front.
 */
void gguf_cache_describe(json_t *graph, const json_t *settings);

#endif
