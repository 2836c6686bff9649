/* The probes for Android that perfgate carries; runner/probe/android/ builds them. */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_ANDROID_PROBES_H
#define PERFGATE_RUNNER_TARGETS_ADB_ANDROID_PROBES_H

#include "base/span.h"

struct android_probe {
    const char *abi;
    struct span program;
};

/* Ends with {0}. It is empty in a build that found no clang or no lld. */
extern const struct android_probe android_probes[];

#endif
