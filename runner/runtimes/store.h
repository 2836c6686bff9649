/* The runtimes added with `perfgate runtimes add`: one folder for each version. */
#ifndef PERFGATE_RUNNER_RUNTIMES_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_STORE_H

#include "runner/runtimes/runtime.h"

typedef VECTOR(char *) version_list;

/* Oldest first. */
void store_list(const struct runtime *runtime, version_list *versions);
void version_list_release(version_list *versions);

/* Where that version's library is, or would be. The caller frees it. */
char *store_library_path(const struct runtime *runtime, const char *version);

/* The version that `wanted` names, or the newest for "". The caller frees it. NULL if not added. */
char *store_find(const struct runtime *runtime, const char *wanted, struct error *error);

/*
 * Take the libraries from a wheel on disk, or from the one that pip fetches ("" for the newest
 * version known to work). Returns the version added, which the caller frees, or NULL.
 */
char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error);
char *store_add_with_pip(const struct runtime *runtime, const char *version, struct error *error);

#endif
