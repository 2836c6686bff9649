/*
 * llama.cpp moves the fields of its parameters from build to build, under one soname. A layout is
 * known by the values that its defaults hold, and any other is refused.
 */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_LAYOUT_H
#define PERFGATE_RUNNER_PROBE_LLAMA_LAYOUT_H

#include "runner/probe/llama_api.h"

/* What the settings do not say in the library's own terms. */
struct llama_wishes {
    int32_t cache_type;
    llama_node_watcher *watcher; /* or NULL */
    void *watcher_data;
};

/* The library's defaults, with the wishes and the settings in their places. */
bool llama_layout_fill(const struct llama_wishes *wishes, struct llama_parameters *of_model,
                       struct llama_parameters *of_context, struct error *error);

#endif
