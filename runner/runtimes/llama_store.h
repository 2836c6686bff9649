/* Keeps a copy of a build of llama.cpp among the added runtimes. */
#ifndef PERFGATE_RUNNER_RUNTIMES_LLAMA_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_LLAMA_STORE_H

#include "runner/runtimes/store.h"

/*
 * From a library, a build folder, a prefix or a release archive. With a name it takes the place of
 * any build of that name; with "" it gets one, and replaces nothing. Returns the name, which the
 * caller frees, and sets the platform, which is one of store_platforms. NULL on failure.
 */
char *store_add_build(const struct runtime *runtime, const char *path, const char *name,
                      const char *const **platform, struct error *error);

#endif
