#include "runner/probe/family_times.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A command that starts more is corrected only for the first. */
enum { MOST_THREADS = 2000 };

void family_times_clear(struct family_times *family)
{
    family->tids.count = family->times.count = 0;
    family->running_ns = family->sleeps = 0;
    CPU_ZERO(&family->cpus);
}

static void read_thread(struct family_times *family, pid_t pid, pid_t tid)
{
    struct thread_times times;
    size_t place = 0;
    while (place < family->tids.count && family->tids.items[place] != tid)
        place++;
    if (place == MOST_THREADS || !procfs_read_times(pid, tid, &times))
        return;
    if (place == family->tids.count) {
        *vector_push(&family->tids) = tid;
        *vector_push(&family->times) = times;
    }
    family->times.items[place] = times;
    cpu_set_t own;
    if (sched_getaffinity(tid, sizeof own, &own) == 0)
        CPU_OR(&family->cpus, &family->cpus, &own);
}

void family_times_read(struct family_times *family, pid_t pid)
{
    pid_list tids = {0};
    procfs_list_threads(pid, &tids);
    for (size_t i = 0; i < tids.count; i++)
        read_thread(family, pid, tids.items[i]);
    free(tids.items);
}

void family_times_read_all(struct family_times *family)
{
    pid_list pids = {0};
    procfs_list_descendants(getpid(), &pids);
    for (size_t i = 0; i < pids.count; i++)
        family_times_read(family, pids.items[i]);
    free(pids.items);
}

struct delay family_times_delay(const struct family_times *family, int64_t elapsed_ns,
                                struct own_waiting own, double quota)
{
    double cpus = fmin(MAX(CPU_COUNT(&family->cpus), 1), quota);
    /* Waiting that overlapped the command's work or its sleep held nothing up. */
    int64_t lag_ns = family->sleeps <= 1 ? own.in_all_ns : own.after_end_ns;
    int64_t busiest_ns = (int64_t)((double)family->running_ns / fmax(cpus, 1));
    for (size_t i = 0; i < family->times.count; i++)
        busiest_ns =
            MAX(busiest_ns, family->times.items[i].running_ns + family->times.items[i].waiting_ns);
    lag_ns = MAX(MIN(lag_ns, elapsed_ns - busiest_ns), 0);
    if (family->times.count == 0 || elapsed_ns <= lag_ns)
        return (struct delay){0};
    struct delay delay = delay_of(&(struct cpu_use){
        elapsed_ns - lag_ns, family->running_ns, family->times.items, family->times.count, cpus});
    delay.delay_ns += lag_ns;
    return delay;
}
