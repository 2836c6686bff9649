/* Whether this host can load what a wheel holds: its system, its processor and its glibc. */
#ifndef PERFGATE_RUNNER_RUNTIMES_HOST_PLATFORM_H
#define PERFGATE_RUNNER_RUNTIMES_HOST_PLATFORM_H

#include "base/error.h"
#include "base/span.h"

/* Of a wheel's platform tags, parted by dots, as in manylinux_2_27_x86_64.manylinux_2_28_x86_64. */
bool host_takes_tags(struct span tags);

/* The same, with a message that starts "it". */
bool host_check_tags(const char *tags, struct error *error);

/* A wheel may be tagged wrongly, or as fit for any platform, so its library is read too. */
bool host_check_library(const char *path, struct error *error);

/* Such as "Linux on x86_64 with glibc 2.31". The caller frees it. */
char *host_describe(void);

#endif
