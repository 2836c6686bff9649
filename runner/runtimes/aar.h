/* A runtime's libraries for Android, from its maker's AAR. */
#ifndef PERFGATE_RUNNER_RUNTIMES_AAR_H
#define PERFGATE_RUNNER_RUNTIMES_AAR_H

#include "runner/runtimes/store.h"

/*
 * Add the libraries of each ABI, under the version in the file's name, which an AAR itself does
 * not state. One with only companions joins a version that is there. For `only_by_name` see
 * store.h. Returns that version, which the caller frees, or NULL.
 */
char *store_add_aar(const struct runtime *runtime, const char *path, bool only_by_name,
                    struct error *error);

#endif
