#include "base/file.h"
#include "base/procfs.h"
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
        struct span rest = {text.data, text.length}, line;
        if (span_take_through(&rest, labels[i]) && span_take_through(&rest, ":") &&
            span_take_line(&rest, &line))
            json_set_format(environment, "processor", "%.*s", SPAN_ARGS(span_trim(line)));
    }
    buffer_release(&text);
}

static void describe(json_t *environment)
{
    struct utsname system;
    describe_processor(environment);
    if (uname(&system) == 0)
        json_set_format(environment, "system", "%s %s %s", system.sysname, system.release,
                        system.machine);
}

static bool start_probe(struct child *probe, enum child_errors errors, struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *folder = path_parent(self ? self : ".");
    char *path = path_join(folder, PROBE_NAME);
    bool started =
        file_exists(path)
            ? child_start(probe, (const char *const[]){path, NULL}, errors, error)
            : fail_system(error, "there is no " PROBE_NAME " in '%s'; keep it beside perfgate",
                          folder);
    free(path);
    free(folder);
    free(self);
    return started;
}

const struct target local_target = {
    .type = "local", .describe = describe, .start_probe = start_probe};
