/* What kind of Linux a board runs, and so which probe and which libraries it can load. */
#include "runner/boards/hardware.h"

#include "base/file.h"
#include "runner/boards/board_files.h"
#include "runner/boards/rails.h"
#include "runner/carried_probe.h"
#include "runner/runtimes/wheel_store.h"

#include <stdlib.h>

#define POWER_MODE "/var/lib/nvpmodel/status"

/* Small images have neither getconf nor ldd, so the version is read from the library itself. */
const char hardware_script[] =
    "(" BOARD_FILES_FUNCTIONS "tell machine \"$(uname -m)\"\n"
    "tell loaders \"$(echo /lib/ld-*.so* /lib64/ld-*.so*)\"\n"
    "for file in /lib/*-linux-gnu*/libc.so.6 /lib64/libc.so.6 /lib/libc.so.6; do\n"
    " line=$(grep -aoh 'release version 2\\.[0-9]*' \"$file\" 2>/dev/null) && break; done\n"
    "tell glibc \"${line##* }\"\n"
    "show " POWER_MODE " " CPUFREQ "/scaling_governor\n" RAILS_SCRIPT "true)\n";

/* A 64-bit kernel may run a 32-bit system, as Raspberry Pi OS does. */
static const char *processor_of(const json_t *survey)
{
    const char *machine = json_text(survey, "machine"), *loaders = json_text(survey, "loaders");
    if (strcmp(machine, "aarch64") == 0)
        return strstr(loaders, "-armhf") && !strstr(loaders, "-aarch64") ? "armv7l" : machine;
    if (strcmp(machine, "x86_64") == 0)
        return strstr(loaders, "ld-linux.so") && !strstr(loaders, "-x86") ? "i686" : machine;
    if (span_starts_with(span_of(machine), "arm"))
        return "armv7l";
    /* It becomes part of a path. */
    return *machine && !machine[strspn(machine, "abcdefghijklmnopqrstuvwxyz0123456789_")]
               ? machine
               : "unknown";
}

void hardware_learn(struct hardware *hardware, struct span output)
{
    json_decref(hardware->survey);
    hardware->survey = board_files_parse(output);
    const char *processor = processor_of(hardware->survey),
               *loaders = json_text(hardware->survey, "loaders");
    struct span glibc = span_of(json_text(hardware->survey, "glibc"));
    int64_t minor;
    if (span_take(&glibc, "2.") && span_take_integer(&glibc, &minor))
        set_format(&hardware->platform, BOARD_PREFIX "%s-glibc2.%d", processor, (int)minor);
    else
        set_format(&hardware->platform, BOARD_PREFIX "%s%s", processor,
                   strstr(loaders, "ld-musl") ? "-musl" : "");
}

void hardware_release(struct hardware *hardware)
{
    free(hardware->platform);
    json_decref(hardware->survey);
    json_decref(hardware->signs);
    json_decref(hardware->top_caps);
    record_release(&conditions_record, &hardware->latest);
    *hardware = (struct hardware){0};
}

const char *hardware_platform(const struct hardware *hardware)
{
    return or_empty(hardware->platform);
}

void hardware_describe(const struct hardware *hardware, json_t *environment)
{
    const char *path;
    json_t *line;
    json_object_foreach (hardware->survey, path, line) {
        if (board_file_matches(path, CPUFREQ "/scaling_governor"))
            json_object_set(environment, "governor", line);
    }
    struct span mode = span_of(json_text(hardware->survey, POWER_MODE));
    int64_t number;
    if (span_take_through(&mode, "pmode:") && span_take_integer(&mode, &number))
        json_set_format(environment, "mode", "nvpmodel %d", (int)number);
    struct rails rails;
    if (rails_choose(&rails, hardware->survey, hardware->entry, &(struct error){0}) &&
        rails.names.length > 0)
        json_set_text(environment, "power_rails", rails.names.data);
    rails_release(&rails);
}

char *hardware_probe(const struct hardware *hardware, struct error *error)
{
    const char *platform = hardware_platform(hardware);
    char *processor = span_copy(platform_processor(platform)),
         *described = platform_describe(platform);
    const char *named = json_text(json_object_get(hardware->entry, "probe"), processor);
    bool has_own = platform_has_wheels(platform);
    char *path = *named ? xstrdup(named) : has_own ? carried_probe_file(platform, error) : NULL;
    if (!path)
        fail_input(error,
                   "this board runs %s, and perfgate has its benchmark program (the probe) only "
                   "for 64-bit Arm and x86 with glibc; build one as docs/reference/boards.md "
                   "shows, and name it in the target as probe: {%s: PATH}",
                   described, processor);
    free(processor);
    free(described);
    return path;
}

bool hardware_check_library(const struct device *device, const struct runtime *runtime,
                            const char *path, struct error *error)
{
    (void)runtime;
    struct error misfit = {0};
    char *subject = xprintf("'%s'", path_name(path));
    platform_check_library(device->target->platform(device), path, subject, &misfit);
    free(subject);
    return !misfit.kind ||
           fail_input(error, "%.*s; give the benchmark a library that was built for the board",
                      (int)strcspn(misfit.message, ";"), misfit.message);
}

void hardware_explain_missing_library(const struct device *device, const struct runtime *runtime,
                                      const char *version, struct error *error)
{
    const char *platform = device->target->platform(device);
    char *described = platform_describe(platform);
    if (!platform_has_wheels(platform))
        fail_input(error,
                   "%s cannot be fetched for this board, which runs %s; give the benchmark a "
                   "library that was built for it",
                   runtime->name, described);
    free(store_find(runtime, platform, version, error));
    free(described);
}
