/* The probes for phones and boards that perfgate carries; probe/carried.cmake builds them. */
#ifndef PERFGATE_RUNNER_CARRIED_PROBE_H
#define PERFGATE_RUNNER_CARRIED_PROBE_H

#include "base/error.h"
#include "base/span.h"

struct carried_probe {
    const char *platform;
    struct span program;
};

/* Ends with {0}. It is empty in a build that found no clang or no lld. */
extern const struct carried_probe carried_probes[];

/*
 * Write the one for a platform (see runtimes/platform.h) into the cache, and give its path, which
 * the caller frees. NULL with no error if perfgate has probes, but none for that platform.
 */
char *carried_probe_file(const char *platform, struct error *error);

#endif
