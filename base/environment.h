/* Environment variables. A CI sets one that has no value to "", so that counts as unset. */
#ifndef PERFGATE_BASE_ENVIRONMENT_H
#define PERFGATE_BASE_ENVIRONMENT_H

#include <stdlib.h>

/* `fallback` may be NULL. */
static inline const char *env_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

#endif
