/*
 * Puts a wheel's libraries into the store, from a file or by download. A version appears whole or
 * not at all, and only if this host can load it. Perfgates that share a store take turns.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_WHEEL_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_WHEEL_STORE_H

#include "runner/runtimes/wheel_request.h"

/* The runtime whose library a wheel or an AAR holds, or else the one that its path suggests. */
const struct runtime *store_runtime_in(const char *path);

/* These give the version that was added, which the caller frees, or NULL. */
char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error);

/*
 * With "", the newest tested version that is to be had. One that is there is not fetched again.
 * With `only_by_name`, a new one is marked as store.h describes; without, any mark is taken off.
 */
char *store_fetch(const struct runtime *runtime, const char *version, bool only_by_name,
                  struct error *error);

/* By pip or uv. Gives what installer_download() does, and files nothing. */
char *wheel_store_download(struct wheel_request *request, bool is_untested, struct error *error);

#endif
