/*
 * llama.cpp moves the fields of its parameters from build to build, under one soname. A layout is
 * known by the values that its defaults hold, and any other is refused.
 */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_LAYOUT_H
#define PERFGATE_RUNNER_PROBE_LLAMA_LAYOUT_H

#include "runner/probe/llama_api.h"

enum llama_flash { FLASH_AS_BUILT, FLASH_OFF, FLASH_ON };

struct llama_wishes {
    int32_t gpu_layers; /* with 0, no GPU is used at all */
    int32_t context, threads, cache_type;
    int32_t batch_size; /* 0 for the build's own */
    enum llama_flash flash_attention;
    llama_node_watcher *watcher; /* or NULL */
    void *watcher_data;
};

/* The library's defaults, with the wishes in their places. `library` names it in a refusal. */
bool llama_layout_fill(const struct llama_api *api, const char *library,
                       const struct llama_wishes *wishes, struct llama_parameters *of_model,
                       struct llama_parameters *of_context, struct error *error);

#endif
