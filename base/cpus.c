#include "base/cpus.h"

#include "base/procfs.h"
#include "base/span.h"

#include <stdlib.h>

bool cpus_parse(const char *text, cpu_set_t *cpus, struct error *error)
{
    CPU_ZERO(cpus);
    struct span rest = span_of(text), range;
    bool valid = rest.length > 0;
    while (valid && span_take_field(&rest, ',', &range)) {
        int64_t first = 0;
        valid = span_take_integer(&range, &first);
        int64_t last = first;
        span_skip_spaces(&range);
        if (span_take(&range, "-"))
            valid = valid && span_take_integer(&range, &last);
        valid = valid && span_trim(range).length == 0 && first >= 0 && first <= last &&
                last < CPU_SETSIZE;
        for (int64_t cpu = first; valid && cpu <= last; cpu++)
            CPU_SET((size_t)cpu, cpus);
    }
    return valid || fail_input(error, "'%s' is not a list of CPUs; write it like 0-3,6", text);
}

void cpus_format(struct buffer *out, const cpu_set_t *cpus)
{
    const char *separator = "";
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        buffer_printf(out, "%s%zu", separator, first);
        if (cpu > first)
            buffer_printf(out, "-%zu", cpu);
        separator = ",";
    }
}

/* Version 2 keeps "QUOTA PERIOD" in one file, version 1 in two. "max" and -1 mean no quota. */
static double quota_in(const char *folder)
{
    struct buffer text = {0}, period_text = {0};
    if (!procfs_read(&text, "%s/cpu.max", folder) &&
        procfs_read(&text, "%s/cpu.cfs_quota_us", folder) &&
        procfs_read(&period_text, "%s/cpu.cfs_period_us", folder))
        buffer_printf(&text, " %s", period_text.data);

    struct span rest = {text.data, text.length};
    int64_t quota, period;
    bool limited = span_take_integer(&rest, &quota) && span_take_integer(&rest, &period) &&
                   quota > 0 && period > 0;
    buffer_release(&text);
    buffer_release(&period_text);
    return limited ? (double)quota / (double)period : 0;
}

static double tighter(double quota, double other)
{
    return quota == 0 || (other > 0 && other < quota) ? other : quota;
}

/* Walking up also finds a container's quota, which it sees at the root of the mount. */
static double quota_up_from(const char *root, struct span controllers, struct span group)
{
    double quota = 0;
    for (;;) {
        char *folder =
            xprintf("%s/sys/fs/cgroup/%.*s%.*s", root, SPAN_ARGS(controllers), SPAN_ARGS(group));
        quota = tighter(quota, quota_in(folder));
        free(folder);
        const char *slash = group.length ? memrchr(group.data, '/', group.length) : NULL;
        if (!slash)
            return quota;
        group.length = (size_t)(slash - group.data);
    }
}

static bool controls_cpu(struct span controllers)
{
    bool unified = controllers.length == 0;
    for (struct span name; span_take_field(&controllers, ',', &name);) {
        if (span_is(name, "cpu"))
            return true;
    }
    return unified;
}

double cpus_quota(const char *root)
{
    struct buffer memberships = {0};
    procfs_read(&memberships, "%s/proc/self/cgroup", root);
    struct span rest = {memberships.data, memberships.length}, line, number, controllers;
    double quota = 0;
    while (span_take_line(&rest, &line)) {
        if (span_take_field(&line, ':', &number) && span_take_field(&line, ':', &controllers) &&
            controls_cpu(controllers))
            quota = tighter(quota, quota_up_from(root, controllers, line));
    }
    buffer_release(&memberships);
    return quota;
}
