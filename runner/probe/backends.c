#include "runner/probe/backend.h"

/* Each line stands for the constant NAME_backend. */
#define BACKENDS(X) \
    X(litert)       \
    X(tflite)       \
    X(executorch)   \
    X(onnxruntime)  \
    X(llama_cpp)    \
    X(genai)        \
    X(command)

#define DECLARE(name) extern const struct backend name##_backend;
#define ADDRESS(name) &name##_backend,

BACKENDS(DECLARE)

const struct backend *backend_named(const char *name)
{
    static const struct backend *const backends[] = {BACKENDS(ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    }
    return NULL;
}
