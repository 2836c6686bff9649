/* Fills a struct of function pointers from a loaded library. */
#ifndef PERFGATE_RUNNER_PROBE_FUNCTIONS_H
#define PERFGATE_RUNNER_PROBE_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct function {
    const char *symbol;
    size_t offset; /* of its pointer in the struct */
};

/* Those that the library lacks become NULL. Gives the symbol of the first such, or NULL. */
const char *functions_find(void *library, const struct function *functions, size_t count,
                           void *api);

/* The same for one pointer to a function. False if the library lacks it. */
bool function_find(void *library, const char *symbol, void *pointer);

#endif
