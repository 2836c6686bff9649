/* How the workload's threads fared in the inferences after warm-up, and who competed with them. */
#include "analyzers/timeline/summarise_parts.h"

#include "analyzers/timeline/threads.h"
#include "formats/perfetto.h"

#include <math.h>
#include <stdlib.h>

/* A thread is busy if its running and waiting reach this share of the busiest thread's. */
static const double BUSY_SHARE = 0.03;
/* CPUs whose speeds lie within this factor are of one cluster. */
static const double SAME_CLUSTER = 1.1;

static double use_of(const struct tally *tally, size_t thread, int column)
{
    return (double)tally_get(tally, TALLY_THREADS, thread * USE_COLUMNS + (size_t)column);
}

/* Totals miss short-lived threads, and a host's switches miss the wait after a wake-up. */
static double running_of(const struct tally *tally, size_t thread)
{
    return fmax(use_of(tally, thread, USE_RUNNING), use_of(tally, thread, USE_SAMPLED_RUNNING));
}

static double waiting_of(const struct tally *tally, size_t thread)
{
    return fmax(use_of(tally, thread, USE_WAITING), use_of(tally, thread, USE_SAMPLED_WAITING));
}

static void add_workers(const struct timeline *timeline, const struct tally *steady,
                        struct thread_summary *threads)
{
    double busiest_ns = 0;
    for (size_t i = 0; i < timeline->threads.count; i++) {
        if (!timeline->threads.items[i].is_worker)
            continue;
        threads->running_ns += running_of(steady, i);
        threads->waiting_ns += waiting_of(steady, i);
        threads->sampled_demand_ns +=
            use_of(steady, i, USE_SAMPLED_RUNNING) + use_of(steady, i, USE_SAMPLED_WAITING);
        busiest_ns = fmax(busiest_ns, running_of(steady, i) + waiting_of(steady, i));
    }
    /* A probe that loads nothing only starts a command, and can spend all of that time waiting. */
    for (size_t i = 0; i < timeline->threads.count; i++) {
        double demand_ns = running_of(steady, i) + waiting_of(steady, i);
        bool only_launches = timeline->threads.items[i].runs_inferences && timeline->has_totals &&
                             timeline->operators.count == 0 &&
                             timeline->threads.items[i].initialisation_ns == 0;
        threads->busy_threads += timeline->threads.items[i].is_worker && !only_launches &&
                                 running_of(steady, i) > 0 && demand_ns >= BUSY_SHARE * busiest_ns;
    }
}

static void add_demand(const struct tally *steady, struct thread_summary *threads)
{
    for (size_t count = 0; count < steady->tables[TALLY_DEMAND].count; count++) {
        double length_ns = (double)tally_get(steady, TALLY_DEMAND, count);
        *vector_push(&threads->demand_ns) = length_ns;
        threads->elapsed_ns += length_ns;
    }
}

static int64_t speed_of(const struct cpu *cpu, int source)
{
    return source < SPEED_KIND_COUNT ? cpu->speeds[SPEED_KIND_COUNT - 1 - source]
                                     : cpu->top_frequency_seen;
}

/* Capacity if the trace states it, else the top frequency stated, else the highest one seen. */
static void add_cpus(const struct timeline *timeline, const struct tally *steady,
                     struct thread_summary *threads)
{
    int source = -1;
    int64_t fastest = 0;
    while (fastest == 0 && ++source <= SPEED_KIND_COUNT) {
        for (size_t i = 0; i < MOST_CPUS; i++)
            fastest = MAX(fastest, speed_of(&timeline->cpus[i], source));
    }
    /* With three clusters, the middle one does not count as slow. */
    int64_t slowest = fastest;
    for (size_t i = 0; i < MOST_CPUS && fastest > 0; i++) {
        int64_t speed = speed_of(&timeline->cpus[i], source);
        slowest = speed > 0 ? MIN(slowest, speed) : slowest;
    }
    bool differ = (double)fastest > SAME_CLUSTER * (double)slowest;
    for (size_t i = 0; i < MOST_CPUS; i++) {
        double used_ns = (double)tally_get(steady, TALLY_CPUS, i);
        int64_t speed = differ ? speed_of(&timeline->cpus[i], source) : 0;
        bool slow = speed > 0 && (double)speed <= SAME_CLUSTER * (double)slowest;
        threads->cpus_used += used_ns > 0;
        threads->fast_cpus += speed > 0 && !slow;
        threads->on_slow_cpus_ns += slow ? used_ns : 0;
    }
}

static void add_competitor(const struct timeline *timeline, const struct thread *thread,
                           double running_ns, struct thread_summary *threads, struct map *positions)
{
    /* The workload's threads are listed one by one, and other processes each as a whole. */
    uint32_t id = thread->in_workload ? thread->id : process_of(thread);
    uint32_t position = map_get(positions, id);
    threads->others_ns += running_ns;
    if (position != MAP_MISSING) {
        threads->competitors.items[position].running_ns += running_ns;
        return;
    }
    const char *name = thread->in_workload ? "" : threads_process_name(timeline, id);
    if (thread->in_workload && thread->id == timeline->chosen_pid)
        name = "the UI thread";
    map_put(positions, id, (uint32_t)threads->competitors.count);
    *vector_push(&threads->competitors) =
        (struct competitor){xstrdup(*name ? name : names_text(timeline->names, thread->name)), id,
                            thread->in_workload, running_ns};
}

static int busiest_first(const void *left, const void *right)
{
    const struct competitor *a = left, *b = right;
    return a->running_ns != b->running_ns ? ORDER_OF(b->running_ns, a->running_ns)
                                          : ORDER_OF(a->id, b->id);
}

/* A host's trace has other processes only as CPU time over the launch, spread evenly here. */
static double share_of_cpu_time(const struct thread *process, double elapsed_ns)
{
    double span_ns = (double)process->cpu_time_at_ns - (double)process->first_cpu_time_at_ns;
    double used_ns = (double)process->cpu_time_ns - (double)process->first_cpu_time_ns;
    return span_ns > 0 && !process->in_workload ? used_ns * fmin(elapsed_ns / span_ns, 1) : 0;
}

static void add_competitors(const struct timeline *timeline, const struct tally *steady,
                            struct thread_summary *threads)
{
    struct map positions = {0};
    double unnamed_ns = 0;
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        double running_ns = timeline->has_totals ? share_of_cpu_time(thread, threads->elapsed_ns)
                                                 : use_of(steady, i, USE_DISPLACING);
        if (thread->id == HOST_UNKNOWN_TID)
            unnamed_ns = use_of(steady, i, USE_DISPLACING);
        else if (running_ns > 0 && !thread->is_worker)
            add_competitor(timeline, thread, running_ns, threads, &positions);
    }
    threads->others_ns = fmax(threads->others_ns, unnamed_ns);
    vector_sort(&threads->competitors, busiest_first);
    map_release(&positions);
}

void summarise_threads(const struct timeline *timeline, const struct tally *steady,
                       struct thread_summary *threads)
{
    add_workers(timeline, steady, threads);
    add_demand(steady, threads);
    add_cpus(timeline, steady, threads);
    add_competitors(timeline, steady, threads);
    threads->sampled_elapsed_ns = (double)tally_get(steady, TALLY_TOTALS, TOTAL_SAMPLED_NS);
    threads->present = threads->running_ns > 0;
    double clocked_us = (double)tally_get(steady, TALLY_TOTALS, TOTAL_CLOCKED_US);
    if (clocked_us * 1000 > threads->running_ns / 2)
        threads->clock_khz = (double)tally_get(steady, TALLY_TOTALS, TOTAL_KHZ_US) / clocked_us;
}
