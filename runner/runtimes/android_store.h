/*
 * Puts a runtime's libraries for Android into the store: from its maker's Android wheel, or as its
 * maker's AAR from a Maven repository that the user names. No other thread may be running.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_ANDROID_STORE_H
#define PERFGATE_RUNNER_RUNTIMES_ANDROID_STORE_H

#include "runner/runtimes/android_package.h"
#include "runner/runtimes/runtime.h"

struct device;

/* Whether a side with no runtime_version would find a library for that ABI, or could fetch one. */
bool android_store_can_provide(const struct runtime *runtime, const char *abi);

/*
 * Fetch what the side lacks on a remote device. `ban` names what forbids that, or is NULL. With
 * nowhere to fetch from it succeeds, and the case's error will say what to add.
 */
bool android_store_provide(const json_t *side, const struct device *device, const char *ban,
                           struct error *error);

/* Fail with all the ways to get that version, or with "" any. */
bool android_store_explain(const struct runtime *runtime, const char *version, const char *abi,
                           struct error *error);

/*
 * What a run would fetch for a phone of that ABI; with NULL, the AAR for all. `version` may be "",
 * and `repositories` NULL for those in PERFGATE_MAVEN. The caller frees the version, or NULL.
 */
char *android_store_fetch(const struct runtime *runtime, const char *version, const char *abi,
                          const char *repositories, struct error *error);

#endif
