/* A model loaded by llama.cpp, shared by the files of its back end. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_SESSION_H
#define PERFGATE_RUNNER_PROBE_LLAMA_SESSION_H

#include "runner/probe/llama_api.h"
#include "runner/probe/settings.h"

struct llama_session {
    struct llama_api api;
    const setting_list *settings;
    void *model, *context; /* NULL until they are loaded */
    enum phase phase;
    bool is_inferring; /* false while it loads, and while it fills its cache to the depth */
};

#endif
