/*
 * Puts a wheel's libraries into the store, from a file or by download. A version appears whole or
 * not at all, and only if its platform can load it. Perfgates that share a store take turns.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_WHEEL_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_WHEEL_STORE_H

#include "runner/runtimes/store.h"

/* The runtime whose library a wheel or an AAR holds, or else the one that its path suggests. */
const struct runtime *store_runtime_in(const char *path);

/* These two give the version that was added, which the caller frees, or NULL. */

/* Sets the platform that its tags name, which is one of store_platforms. */
char *store_add_wheel(const struct runtime *runtime, const char *path, const char *const **platform,
                      struct error *error);

/*
 * With "", the newest tested version that is to be had. One that is there is not fetched again.
 * With `only_by_name`, a new one is marked as store.h describes; without, any mark is taken off.
 */
char *store_fetch(const struct runtime *runtime, const char *platform, const char *version,
                  bool only_by_name, struct error *error);

/* Whether that version, which may be "", is one to ask store_fetch() for. */
bool store_can_fetch(const struct runtime *runtime, const char *platform, const char *version);

/* Fail if `ban` names something that forbids fetching. Else catch signals from now on. */
bool store_may_fetch(const char *ban, const struct runtime *runtime, const char *platform,
                     const char *version, struct error *error);

#endif
