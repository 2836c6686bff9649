#include "runner/runtimes/platform.h"

#include "base/buffer.h"
#include "runner/runtimes/elf_file.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Of glibc 2.N: the first with arm64, and the newest that the tested runtimes need. */
enum { OLDEST_GLIBC = 17, USUAL_GLIBC = 28 };

static const struct android_abi {
    const char *name, *in_tag, *processor;
} android_abis[] = {{"arm64-v8a", "_arm64_v8a", "aarch64"}, {"x86_64", "_x86_64", "x86_64"}};

/* NULL for one that has no wheels. */
static const struct android_abi *android_abi_of(const char *platform)
{
    for (size_t i = 0; i < COUNT_OF(android_abis); i++) {
        if (strcmp(android_abis[i].name, platform) == 0)
            return &android_abis[i];
    }
    return NULL;
}

/* This program's, which a kernel's name for the machine need not be. */
static const char *host_processor(void)
{
    static const struct architecture *known;
    struct elf_file self = {0};
    if (!known && elf_file_read(&self, "/proc/self/exe", &(struct error){0}))
        known = architecture_of(self.machine);
    elf_file_release(&self);
    return known ? known->kernel_name : "an unknown processor";
}

struct span platform_processor(const char *platform)
{
    struct span family = platform_family(platform);
    return span_take(&family, BOARD_PREFIX) ? family : span_of(host_processor());
}

struct span platform_family(const char *platform)
{
    size_t start = platform_is_board(platform) ? strlen(BOARD_PREFIX) : strlen(platform);
    return (struct span){platform, start + strcspn(platform + start, "-")};
}

/* N of its glibc 2.N: 0 with none, and INT_MAX where a board's is not stated. */
static int glibc_minor_of(const char *platform)
{
    char hosts[32] = "";
    confstr(_CS_GNU_LIBC_VERSION, hosts, sizeof hosts);
    struct span rest = span_of(*platform ? platform + platform_family(platform).length : hosts);
    int64_t minor;
    if (*platform && rest.length == 0)
        return INT_MAX;
    return span_take(&rest, *platform ? "-glibc2." : "glibc 2.") &&
                   span_take_integer(&rest, &minor) && minor > 0 && minor < 1000
               ? (int)minor
               : 0;
}

char *platform_describe(const char *platform)
{
    struct span processor = platform_processor(platform);
    int minor = glibc_minor_of(platform);
    if (platform_is_phone(platform))
        return xprintf("Android on %s", platform);
    return minor > 0 && minor < INT_MAX
               ? xprintf("Linux on %.*s with glibc 2.%d", SPAN_ARGS(processor), minor)
               : xprintf("Linux on %.*s%s", SPAN_ARGS(processor), minor ? "" : " without glibc");
}

bool platform_has_wheels(const char *platform)
{
    if (!platform_is_board(platform))
        return !*platform || android_abi_of(platform);
    struct span processor = platform_processor(platform);
    return glibc_minor_of(platform) >= OLDEST_GLIBC &&
           (span_is(processor, "aarch64") || span_is(processor, "x86_64"));
}

/* It knows 2.17, 2.28, and 2.31 to 2.40. A wheel for 2.27 can be had only by asking for 2.28. */
static int glibc_for_uv(int minor)
{
    return minor >= 31 ? MIN(minor, 40) : minor >= 27 ? USUAL_GLIBC : OLDEST_GLIBC;
}

void platform_add_arguments(const char *platform, bool is_uv, string_list *command)
{
    const struct android_abi *abi = android_abi_of(platform);
    if (abi)
        strings_take(command, is_uv ? xprintf("--python-platform=%s-linux-android", abi->processor)
                                    : xprintf("--platform=android_23%s", abi->in_tag));
    if (!platform_is_board(platform))
        return;
    struct span processor = platform_processor(platform);
    int minor = glibc_minor_of(platform);
    minor = minor == INT_MAX ? USUAL_GLIBC : minor;
    /* pip does not take a glibc to stand for the older ones. */
    for (int each = minor; !is_uv && each >= OLDEST_GLIBC; each--)
        strings_take(command,
                     xprintf("--platform=manylinux_2_%d_%.*s", each, SPAN_ARGS(processor)));
    strings_take(command, is_uv ? xprintf("--python-platform=%.*s-manylinux_2_%d",
                                          SPAN_ARGS(processor), glibc_for_uv(minor))
                                : xprintf("--platform=manylinux2014_%.*s", SPAN_ARGS(processor)));
}

static bool takes_tag(const char *platform, struct span tag)
{
    static const struct {
        const char *prefix;
        int glibc_minor;
    } older_names[] = {
        {"linux", 0}, {"manylinux1", 5}, {"manylinux2010", 12}, {"manylinux2014", 17}};
    int64_t needed = -1;
    /* The API level may change from one version to the next. */
    if (platform_is_phone(platform))
        return android_abi_of(platform) && span_take(&tag, "android_") &&
               span_take_integer(&tag, &needed) && span_is(tag, android_abi_of(platform)->in_tag);
    if (span_take(&tag, "manylinux_2_") && !span_take_integer(&tag, &needed))
        return false;
    for (size_t i = 0; needed < 0 && i < COUNT_OF(older_names); i++) {
        if (span_take(&tag, older_names[i].prefix))
            needed = older_names[i].glibc_minor;
    }
    if (needed < 0)
        return span_is(tag, "any");
    return needed <= glibc_minor_of(platform) && span_take(&tag, "_") &&
           span_equals(platform_processor(platform), tag);
}

bool platform_takes_tags(const char *platform, const char *tags)
{
    for (struct span rest = span_of(tags), tag; span_take_field(&rest, '.', &tag);) {
        if (takes_tag(platform, tag))
            return true;
    }
    return false;
}

static bool refuse(const char *subject, const char *built_for, const char *platform,
                   struct error *error)
{
    char *described = platform_describe(platform);
    fail_input(error, "%s is built for %.200s, and this %s is %s", subject, built_for,
               *platform ? "device" : "host", described);
    free(described);
    return false;
}

bool platform_check_tags(const char *platform, const char *tags, struct error *error)
{
    return platform_takes_tags(platform, tags) || refuse("it", tags, platform, error);
}

bool platform_check_library(const char *platform, const char *path, const char *subject,
                            struct error *error)
{
    struct elf_file elf = {0};
    if (!platform_is_phone(platform) && elf_file_read(&elf, path, error)) {
        const struct architecture *built = architecture_of(elf.machine);
        const char *processor = built ? built->kernel_name : "another processor";
        char *built_for = elf.is_for_android
                              ? xprintf("Android on %s", processor)
                              : xprintf("Linux on %s with glibc 2.%d", processor, elf.glibc_minor);
        /* A processor that we do not know may well be that of a board with no wheels. */
        bool may_fit = built ? span_is(platform_processor(platform), processor)
                             : !platform_has_wheels(platform);
        if (elf.is_for_android || !may_fit || elf.glibc_minor > glibc_minor_of(platform))
            refuse(subject, built_for, platform, error);
        free(built_for);
    }
    elf_file_release(&elf);
    return !error->kind;
}
