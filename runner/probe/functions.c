#include "runner/probe/functions.h"

#include <dlfcn.h>
#include <string.h>

const char *functions_find(void *library, const struct function *functions, size_t count, void *api)
{
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, functions[i].symbol);
        memcpy((char *)api + functions[i].offset, &address, sizeof address);
        if (!address && !missing)
            missing = functions[i].symbol;
    }
    return missing;
}

bool function_find(void *library, const char *symbol, void *pointer)
{
    return !functions_find(library, &(struct function){symbol, 0}, 1, pointer);
}
