#include "runner/probe/backend.h"

extern const struct backend executorch_backend, onnxruntime_backend;

const struct backend *backend_named(const char *name)
{
    static const struct backend *const backends[] = {&litert_backend, &executorch_backend,
                                                     &onnxruntime_backend, &command_backend};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    }
    return NULL;
}
