/* Models from a URL, kept under their SHA-256. Several processes may share the cache. */
#ifndef PERFGATE_RUNNER_SOURCES_MODEL_CACHE_H
#define PERFGATE_RUNNER_SOURCES_MODEL_CACHE_H

#include "base/error.h"

/*
 * The path of the checked file, downloaded first if need be. The caller frees it. NULL on failure.
 */
char *model_cache_fetch(const char *url, const char *sha256, struct error *error);

#endif
