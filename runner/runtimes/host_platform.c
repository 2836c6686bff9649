#include "runner/runtimes/host_platform.h"

#include "base/buffer.h"
#include "base/span.h"
#include "runner/runtimes/elf_file.h"

#include <stdlib.h>
#include <unistd.h>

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

/* 0 with another C library. */
static int host_glibc_minor(void)
{
    char version[32] = "";
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    struct span rest = span_of(version);
    int64_t minor = 0;
    return span_take(&rest, "glibc 2.") && span_take_integer(&rest, &minor) ? (int)minor : 0;
}

static char *host_describe(void)
{
    return host_glibc_minor() > 0
               ? xprintf("Linux on %s with glibc 2.%d", host_processor(), host_glibc_minor())
               : xprintf("Linux on %s without glibc", host_processor());
}

static bool takes_tag(struct span tag)
{
    static const struct {
        const char *prefix;
        int glibc_minor;
    } older_names[] = {
        {"linux", 0}, {"manylinux1", 5}, {"manylinux2010", 12}, {"manylinux2014", 17}};
    int64_t needed = -1;
    if (span_take(&tag, "manylinux_2_") && !span_take_integer(&tag, &needed))
        return false;
    for (size_t i = 0; needed < 0 && i < COUNT_OF(older_names); i++) {
        if (span_take(&tag, older_names[i].prefix))
            needed = older_names[i].glibc_minor;
    }
    if (needed < 0)
        return span_is(tag, "any");
    return needed <= host_glibc_minor() && span_take(&tag, "_") && span_is(tag, host_processor());
}

static bool host_takes_tags(struct span tags)
{
    for (struct span tag; span_take_field(&tags, '.', &tag);) {
        if (takes_tag(tag))
            return true;
    }
    return false;
}

static bool refuse(const char *subject, const char *platform, struct error *error)
{
    char *host = host_describe();
    fail_input(error,
               "%s is built for %.200s, and this host is %s; give a wheel for this host, or "
               "unzip this one and name its library in a benchmark whose target can load it",
               subject, platform, host);
    free(host);
    return false;
}

bool host_check_tags(const char *tags, struct error *error)
{
    return host_takes_tags(span_of(tags)) || refuse("it", tags, error);
}

bool host_check_library(const char *path, struct error *error)
{
    struct elf_file elf;
    if (elf_file_read(&elf, path, error)) {
        const struct architecture *built = architecture_of(elf.machine);
        const char *processor = built ? built->kernel_name : "another processor";
        char *platform = elf.is_for_android
                             ? xprintf("Android on %s", processor)
                             : xprintf("Linux on %s with glibc 2.%d", processor, elf.glibc_minor);
        if (elf.is_for_android || strcmp(processor, host_processor()) != 0 ||
            elf.glibc_minor > host_glibc_minor())
            refuse("its library", platform, error);
        free(platform);
    }
    elf_file_release(&elf);
    return !error->kind;
}
