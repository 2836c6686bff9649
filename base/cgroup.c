#include "base/cgroup.h"

#include "base/procfs.h"
#include "base/span.h"

#include <math.h>
#include <stdlib.h>

typedef double limit_reader(const char *folder);

/* The number that follows `label` in a group's file. "max" and -1 mean that there is none. */
static double number_in(const char *folder, const char *name, const char *label, double fallback)
{
    struct buffer text = {0};
    procfs_read(&text, "%s/%s", folder, name);
    struct span rest = span_of(buffer_text(&text));
    int64_t number;
    bool found = (!*label || span_take_through(&rest, label)) &&
                 span_take_integer(&rest, &number) && number >= 0;
    buffer_release(&text);
    return found ? (double)number : fallback;
}

/* Version 2 keeps "QUOTA PERIOD" in one file, version 1 in two. */
static double cpus_in(const char *folder)
{
    double quota = number_in(folder, "cpu.max", "", number_in(folder, "cpu.cfs_quota_us", "", 0));
    double period =
        number_in(folder, "cpu.max", " ", number_in(folder, "cpu.cfs_period_us", "", 0));
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* Version 1's counters that include a group's children start with "total_". */
static double cached_bytes_in(const char *folder)
{
    return number_in(folder, "memory.stat", "\ntotal_active_file",
                     number_in(folder, "memory.stat", "\nactive_file", 0)) +
           number_in(folder, "memory.stat", "\ntotal_inactive_file",
                     number_in(folder, "memory.stat", "\ninactive_file", 0));
}

/* Above memory.high a group is not killed, but slowed. */
static double free_bytes_in(const char *folder)
{
    static const char *const limits[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    double limit = INFINITY;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        limit = fmin(limit, number_in(folder, limits[i], "", INFINITY));
    /* Version 1 has a huge number for no limit. The statistics are slow to read. */
    if (limit > 0x1p62)
        return INFINITY;
    double used =
        number_in(folder, "memory.current", "", number_in(folder, "memory.usage_in_bytes", "", 0));
    return fmax(limit - used + cached_bytes_in(folder), 0);
}

/* Walking up also finds a container's limit, which it sees at the root of the mount. */
static double least_up_from(const char *root, struct span controllers, struct span group,
                            limit_reader *limit_in)
{
    for (double least = INFINITY;;) {
        char *folder =
            xprintf("%s/sys/fs/cgroup/%.*s%.*s", root, SPAN_ARGS(controllers), SPAN_ARGS(group));
        least = fmin(least, limit_in(folder));
        free(folder);
        const char *slash = group.length ? memrchr(group.data, '/', group.length) : NULL;
        if (!slash)
            return least;
        group.length = (size_t)(slash - group.data);
    }
}

static bool has_controller(struct span controllers, const char *wanted)
{
    bool unified = controllers.length == 0;
    for (struct span name; span_take_field(&controllers, ',', &name);) {
        if (span_is(name, wanted))
            return true;
    }
    return unified;
}

static double least_limit(const char *root, const char *controller, limit_reader *limit_in)
{
    struct buffer memberships = {0};
    procfs_read(&memberships, "%s/proc/self/cgroup", root);
    struct span rest = buffer_span(&memberships), line, number, controllers;
    double least = INFINITY;
    while (span_take_line(&rest, &line)) {
        if (span_take_field(&line, ':', &number) && span_take_field(&line, ':', &controllers) &&
            has_controller(controllers, controller))
            least = fmin(least, least_up_from(root, controllers, line, limit_in));
    }
    buffer_release(&memberships);
    return least;
}

double cgroup_cpus(const char *root)
{
    return least_limit(root, "cpu", cpus_in);
}

double cgroup_free_bytes(const char *root)
{
    return least_limit(root, "memory", free_bytes_in);
}
