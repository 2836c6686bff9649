/* Whether this host can load what a wheel holds: its system, its processor and its glibc. */
#ifndef PERFGATE_RUNNER_RUNTIMES_HOST_PLATFORM_H
#define PERFGATE_RUNNER_RUNTIMES_HOST_PLATFORM_H

#include "base/error.h"

/*
 * Of a wheel's platform tags, parted by dots, as in manylinux_2_27_x86_64.manylinux_2_28_x86_64.
 * The message starts "it".
 */
bool host_check_tags(const char *tags, struct error *error);

/* A wheel may be tagged wrongly, or as fit for any platform, so its library is read too. */
bool host_check_library(const char *path, struct error *error);

#endif
