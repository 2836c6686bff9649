#include "runner/probe/backend.h"

const struct backend *backend_named(const char *name)
{
    static const struct backend *const backends[] = {&litert_backend, &command_backend};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    }
    return NULL;
}
