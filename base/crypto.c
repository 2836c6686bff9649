#include "base/crypto.h"

#include "base/memory.h"

#include <openssl/crypto.h>
#include <stdlib.h>

static void *resize(void *memory, size_t size, const char *file, int line)
{
    (void)file;
    (void)line;
    if (size > 0)
        return xreallocarray(memory, size, 1);
    free(memory);
    return NULL;
}

static void *allocate(size_t size, const char *file, int line)
{
    return resize(NULL, size, file, line);
}

static void release(void *memory, const char *file, int line)
{
    resize(memory, 0, file, line);
}

void crypto_use_checked_memory(void)
{
    CRYPTO_set_mem_functions(allocate, resize, release);
}
