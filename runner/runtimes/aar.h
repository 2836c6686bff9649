/* A runtime's libraries for Android, from its maker's AAR. */
#ifndef PERFGATE_RUNNER_RUNTIMES_AAR_H
#define PERFGATE_RUNNER_RUNTIMES_AAR_H

#include "runner/runtimes/store.h"

/*
 * Add the libraries of each ABI, under the version in the file's name, which an AAR itself does
 * not state. Returns that version, which the caller frees, or NULL.
 */
char *store_add_aar(const struct runtime *runtime, const char *path, struct error *error);

#endif
