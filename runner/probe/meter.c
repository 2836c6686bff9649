#include "runner/probe/meter.h"

#include "base/clock.h"
#include "base/span.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A reading that took this much longer than the quickest was itself held up. */
#define HELD_UP_NS (100 * NS_PER_US)
enum { MOST_TRIES = 4 };
/* Below this share of the work, other threads leave it a workload of one thread. */
static const double SLIGHT_SHARE = 0.02;

struct reading {
    struct thread_times threads[MOST_METERED_THREADS];
    int64_t now_ns, process_ns;
    long sleeps;
};

/* As pthread_getcpuclockid() makes it. The figure in schedstat is a tick old for a running thread.
 */
static clockid_t cpu_clock_of(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

/* A thread that has ended stays as it was. */
static struct thread_times read_thread(const struct metered_thread *thread)
{
    char text[96];
    ssize_t length = pread(thread->schedstat, text, sizeof text, 0);
    struct span rest = {text, (size_t)MAX(length, 0)};
    struct thread_times times;
    struct timespec ran;
    if (!span_take_integer(&rest, &times.running_ns) ||
        !span_take_integer(&rest, &times.waiting_ns) ||
        clock_gettime(cpu_clock_of(thread->tid), &ran) != 0)
        return thread->at_start;
    times.running_ns = (int64_t)ran.tv_sec * NS_PER_S + ran.tv_nsec;
    return times;
}

static void read_all(struct meter *meter, struct reading *reading)
{
    for (int try = 1;; try++) {
        int64_t before_ns = clock_now_ns();
        struct rusage usage = {0};
        getrusage(RUSAGE_THREAD, &usage);
        reading->sleeps = usage.ru_nvcsw;
        for (size_t i = meter->count; i-- > 0;)
            reading->threads[i] = read_thread(&meter->threads[i]);
        reading->process_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        reading->now_ns = clock_now_ns();
        int64_t cost_ns = reading->now_ns - before_ns;
        meter->cost_ns = meter->cost_ns ? MIN(meter->cost_ns, cost_ns) : MIN(cost_ns, HELD_UP_NS);
        if (cost_ns < meter->cost_ns + HELD_UP_NS || try == MOST_TRIES)
            return;
    }
}

static void start_from(struct meter *meter, const struct reading *reading)
{
    for (size_t i = 0; i < meter->count; i++)
        meter->threads[i].at_start = reading->threads[i];
    meter->start_ns = reading->now_ns;
    meter->process_ns = reading->process_ns;
    meter->sleeps = reading->sleeps;
}

static void add_thread(struct meter *meter, pid_t tid)
{
    for (size_t i = 0; i < meter->count; i++) {
        if (meter->threads[i].tid == tid)
            return;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", (int)tid);
    int schedstat = meter->count < MOST_METERED_THREADS ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (schedstat >= 0)
        meter->threads[meter->count++] =
            (struct metered_thread){.tid = tid, .schedstat = schedstat};
}

/* Threads that the workload pins to one CPU crowd each other there. Drops those that ended. */
static double cpus_of_threads(struct meter *meter)
{
    cpu_set_t all, own;
    CPU_ZERO(&all);
    size_t kept = 0;
    for (size_t i = 0; i < meter->count; i++) {
        if (sched_getaffinity(meter->threads[i].tid, sizeof own, &own) != 0) {
            close(meter->threads[i].schedstat);
            continue;
        }
        CPU_OR(&all, &all, &own);
        meter->threads[kept++] = meter->threads[i];
    }
    meter->count = kept;
    return CPU_COUNT(&all);
}

void meter_start(struct meter *meter, double quota)
{
    pid_list tids = {0};
    procfs_list_threads(getpid(), &tids);
    add_thread(meter, getpid());
    for (size_t i = 0; i < tids.count && meter->count > 0; i++)
        add_thread(meter, tids.items[i]);
    free(tids.items);
    meter->cpus = fmin(cpus_of_threads(meter), quota);
    struct reading reading;
    read_all(meter, &reading);
    for (size_t i = 0; i < meter->count && meter->start_ns == 0; i++)
        meter->threads[i].loading_ns = reading.threads[i].running_ns;
    start_from(meter, &reading);
}

void meter_stop(struct meter *meter)
{
    while (meter->count > 0)
        close(meter->threads[--meter->count].schedstat);
}

bool meter_is_working(const struct meter *meter, size_t index)
{
    enum { WORKING_PARTS = 10 };
    const struct metered_thread *thread = &meter->threads[index], *inferring = meter->threads;
    return WORKING_PARTS * (thread->at_start.running_ns - thread->loading_ns) >=
           inferring->at_start.running_ns - inferring->loading_ns;
}

struct delay meter_lap(struct meter *meter)
{
    struct reading reading;
    read_all(meter, &reading);
    struct thread_times used[MOST_METERED_THREADS];
    for (size_t i = 0; i < meter->count; i++)
        used[i] = (struct thread_times){
            reading.threads[i].running_ns - meter->threads[i].at_start.running_ns,
            reading.threads[i].waiting_ns - meter->threads[i].at_start.waiting_ns};
    const struct cpu_use use = {reading.now_ns - meter->start_ns,
                                reading.process_ns - meter->process_ns, used, meter->count,
                                meter->cpus};
    /* A lone thread that never slept was either running or held up, also by a hypervisor. */
    bool has_slept = reading.sleeps != meter->sleeps;
    if (meter->count > 0 && !has_slept &&
        (double)(use.running_ns - used[0].running_ns) < SLIGHT_SHARE * (double)use.running_ns)
        used[0].waiting_ns = MAX(use.elapsed_ns - used[0].running_ns, 0);
    start_from(meter, &reading);
    struct delay delay =
        meter->count > 0 && use.elapsed_ns > 0 ? delay_of(&use) : (struct delay){0};
    delay.has_slept = has_slept;
    return delay;
}
