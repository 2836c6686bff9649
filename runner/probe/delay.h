/*
 * How much other work delayed a workload, from the time that each of its threads ran and waited for
 * a CPU. Sleeping, blocking and waiting for its own threads are never counted as delay.
 */
#ifndef PERFGATE_RUNNER_PROBE_DELAY_H
#define PERFGATE_RUNNER_PROBE_DELAY_H

#include "base/clock.h"
#include "base/procfs.h"

#include <stddef.h>
#include <sys/resource.h>

/* In user code and in the kernel together. */
static inline int64_t rusage_cpu_ns(const struct rusage *usage)
{
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* Of one stretch of time. */
struct cpu_use {
    int64_t elapsed_ns;
    int64_t running_ns; /* of all threads, also those that are not listed */
    const struct thread_times *threads;
    size_t thread_count;
    double cpus; /* that the threads may use at once */
};

struct delay {
    int64_t delay_ns;  /* the best estimate; exact for a single thread */
    int64_t doubt_ns;  /* how much more it may have been */
    int64_t on_cpu_ns; /* for which the busiest thread ran or waited to */
    bool has_slept;    /* the thread that infers did; only a meter knows */
    bool is_crowded;   /* it had more busy threads than CPUs, so all its waiting may be its own */
};

struct delay delay_of(const struct cpu_use *use);

static inline void delay_add(struct delay *sum, struct delay more)
{
    sum->delay_ns += more.delay_ns;
    sum->doubt_ns += more.doubt_ns;
    sum->on_cpu_ns += more.on_cpu_ns;
    sum->has_slept |= more.has_slept;
    sum->is_crowded |= more.is_crowded;
}

#endif
