#include "runner/recorders/neighbours.h"

#include "base/clock.h"
#include "runner/recorders/trace_writer.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Milliseconds wrap at this, which only differences outlive. */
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

void neighbours_write(const struct neighbours *neighbours, const struct family *family,
                      struct buffer *trace)
{
    cpu_set_t shared;
    if (sched_getaffinity(family->root, sizeof shared, &shared) != 0)
        return;
    pid_list pids = {0};
    procfs_list_processes(&pids);
    int64_t now_ns = clock_now_ns();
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
        trace_write_process(trace, pid, facts.parent,
                            pid == getpid() ? "perfgate's own tracing" : facts.name);
        trace_write_cpu_time(trace, pid, neighbours->start_ns, 0);
        trace_write_cpu_time(trace, pid, now_ns, used_ms * NS_PER_MS);
    }
    free(pids.items);
}

void neighbours_release(struct neighbours *neighbours)
{
    map_release(&neighbours->start_ms_used);
}
