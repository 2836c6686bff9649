#include "runner/recorders/neighbours.h"

#include "base/clock.h"
#include "formats/perfetto_values.h"
#include "runner/recorders/trace_writer.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Milliseconds wrap around at this value, so only their differences have a meaning. */
static uint32_t wrapped_ms(int64_t time_ns)
{
    return (uint32_t)(time_ns / NS_PER_MS) & INT32_MAX;
}

void neighbours_start(struct neighbours *neighbours)
{
    pid_list pids = {0};
    procfs_list_processes(&pids);
    neighbours->start_ns = clock_now_ns();
    for (size_t i = 0; i < pids.count; i++) {
        struct process_facts facts;
        if (procfs_read_facts(pids.items[i], &facts))
            map_put(&neighbours->start_ms_used, (uint64_t)pids.items[i],
                    wrapped_ms(facts.cpu_time_ns));
    }
    free(pids.items);
}

/* Started by whatever started perfgate, as the same user. The first process starts everything. */
static bool is_of_this_job(pid_t pid)
{
    enum { MOST_ANCESTORS = 64 };
    char path[32];
    struct stat owner;
    snprintf(path, sizeof path, "/proc/%d", (int)pid);
    if (getppid() <= 1 || stat(path, &owner) != 0 || owner.st_uid != geteuid())
        return false;
    struct process_facts facts;
    for (int i = 0; i < MOST_ANCESTORS && pid != getppid() && procfs_read_facts(pid, &facts); i++)
        pid = facts.parent;
    return pid == getppid();
}

static void write_use(const struct neighbours *neighbours, pid_t pid, const char *name,
                      int64_t used_ns, struct buffer *trace)
{
    trace_write_process(trace, pid, 0, name);
    trace_write_cpu_time(trace, pid, neighbours->start_ns, 0);
    trace_write_cpu_time(trace, pid, clock_now_ns(), used_ns);
}

void neighbours_write(const struct neighbours *neighbours, const struct family *family,
                      struct buffer *trace)
{
    cpu_set_t shared;
    if (sched_getaffinity(family->root, sizeof shared, &shared) != 0)
        return;
    pid_list pids = {0};
    procfs_list_processes(&pids);
    int64_t others_ns = 0;
    for (size_t i = 0; i < pids.count; i++) {
        pid_t pid = pids.items[i];
        struct process_facts facts;
        if (family_find(family, pid) || !procfs_read_facts(pid, &facts) ||
            !CPU_ISSET((size_t)facts.last_cpu, &shared))
            continue;
        uint32_t start_ms = map_get(&neighbours->start_ms_used, (uint64_t)pid);
        uint32_t used_ms =
            (wrapped_ms(facts.cpu_time_ns) - (start_ms == MAP_MISSING ? 0 : start_ms)) & INT32_MAX;
        if (used_ms == 0)
            continue;
        if (pid == getpid())
            write_use(neighbours, pid, "perfgate's own tracing", used_ms * NS_PER_MS, trace);
        else if (is_of_this_job(pid))
            write_use(neighbours, pid, facts.name, used_ms * NS_PER_MS, trace);
        else
            others_ns += used_ms * NS_PER_MS;
    }
    if (others_ns > 0)
        write_use(neighbours, HOST_OTHERS_PID, "other processes", others_ns, trace);
    free(pids.items);
}

void neighbours_release(struct neighbours *neighbours)
{
    map_release(&neighbours->start_ms_used);
}
