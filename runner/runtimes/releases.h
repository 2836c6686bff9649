/* The versions of a runtime between two: those that were added, and those that could be fetched. */
#ifndef PERFGATE_RUNNER_RUNTIMES_RELEASES_H
#define PERFGATE_RUNNER_RUNTIMES_RELEASES_H

#include "runner/runtimes/runtime.h"

/*
 * Append them from `first` to `last`, both included; either may be the newer. `platform` is the
 * store's. Unless `is_offline`, the user's pip or uv is asked for the releases of a wheel.
 */
bool releases_list(const struct runtime *runtime, const char *platform, const char *first,
                   const char *last, bool is_offline, string_list *versions, struct error *error);

#endif
