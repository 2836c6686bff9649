/*
 * What a device can load, as one word: "" for this host, an ABI such as arm64-v8a for a phone, and
 * for a Linux board linux-PROCESSOR, which -glibc2.N or -musl may follow.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_PLATFORM_H
#define PERFGATE_RUNNER_RUNTIMES_PLATFORM_H

#include "base/error.h"
#include "base/span.h"
#include "base/strings.h"

#define BOARD_PREFIX "linux-"

static inline bool platform_is_board(const char *platform)
{
    return span_starts_with(span_of(platform), BOARD_PREFIX);
}

static inline bool platform_is_phone(const char *platform)
{
    return *platform && !platform_is_board(platform);
}

/* Of the host or a board, as the kernel names it. */
struct span platform_processor(const char *platform);

/* Without its C library. Those of a family share a probe, and a folder in the store. */
struct span platform_family(const char *platform);

/* "Linux on aarch64 with glibc 2.31". The caller frees it. */
char *platform_describe(const char *platform);

bool platform_has_wheels(const char *platform);

/* Append what makes pip or uv choose a wheel for one that has them. */
void platform_add_arguments(const char *platform, bool is_uv, string_list *command);

/* Of a wheel's platform tags, parted by dots, as in manylinux_2_27_x86_64.manylinux_2_28_x86_64. */
bool platform_takes_tags(const char *platform, const char *tags);

/*
 * These fail, saying only how the two differ. A wheel may be tagged wrongly, or as fit for any
 * platform, so its library is read too; but not for a phone. `subject` stands for the library.
 */
bool platform_check_tags(const char *platform, const char *tags, struct error *error);
bool platform_check_library(const char *platform, const char *path, const char *subject,
                            struct error *error);

#endif
