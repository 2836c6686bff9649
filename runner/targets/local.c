#include "base/file.h"
#include "base/procfs.h"
#include "runner/home.h"
#include "runner/launch/probe_line.h"
#include "runner/recorders/recorder.h"
#include "runner/targets/target.h"

#include <stdlib.h>
#include <sys/utsname.h>

#define PROBE_NAME "perfgate-probe"

/* x86 names its processor. Arm gives only a part number. */
static void describe_processor(json_t *environment)
{
    static const char *const labels[] = {"model name", "Hardware", "CPU part"};
    struct buffer text = {0};
    procfs_read(&text, "/proc/cpuinfo");
    for (size_t i = 0; i < COUNT_OF(labels) && !json_has(environment, "processor"); i++) {
        struct span rest = buffer_span(&text), line;
        if (span_take_through(&rest, labels[i]) && span_take_through(&rest, ":") &&
            span_take_line(&rest, &line))
            json_set_format(environment, "processor", "%.*s", SPAN_ARGS(span_trim(line)));
    }
    buffer_release(&text);
}

static void discover(struct device seed, device_list *devices)
{
    seed.label = xstrdup(seed.target_name);
    seed.serial = xstrdup("");
    *vector_push(devices) = seed;
}

static char *pinned_cpus(const struct device *device, struct error *error)
{
    (void)error;
    return xstrdup(json_text(device->entry, "cpus"));
}

static void describe(const struct device *device, json_t *environment)
{
    (void)device;
    struct utsname system;
    describe_processor(environment);
    if (uname(&system) == 0)
        json_set_format(environment, "system", "%s %s %s", system.sysname, system.release,
                        system.machine);
}

char *own_probe_path(void)
{
    return home_beside_program(PROBE_NAME);
}

static bool start_probe(const struct workload *workload, struct probe_line *probe,
                        enum child_errors errors, struct error *error)
{
    (void)workload;
    char *path = own_probe_path();
    bool started =
        file_exists(path)
            ? child_start(&probe->child, (const char *const[]){path, NULL}, errors, error)
            : fail_system(error,
                          "there is no '%s', the program that runs benchmarks; keep " PROBE_NAME
                          " in the same folder as perfgate, or install perfgate again",
                          path);
    free(path);
    return started;
}

const struct target local_target = {
    .type = "local",
    .noun = "host",
    .options = (const struct option[]){{0}},
    .recorder = &host_recorder,
    .discover = discover,
    .describe = describe,
    .pinned_cpus = pinned_cpus,
    .start_probe = start_probe,
};
