/*
 * Measures how much other work delays this process, one stretch of time after another. Where the
 * kernel keeps no count of waiting, it finds no delay.
 */
#ifndef PERFGATE_RUNNER_PROBE_METER_H
#define PERFGATE_RUNNER_PROBE_METER_H

#include "runner/probe/delay.h"

enum { MOST_METERED_THREADS = 256 };

struct metered_thread {
    pid_t tid;
    int schedstat;
    struct thread_times at_start;
    int64_t loading_ns; /* that it had run before the first stretch */
};

/* {0} is one that has not started. Only the thread that infers may use it. */
struct meter {
    struct metered_thread threads[MOST_METERED_THREADS]; /* that one first */
    size_t count;
    double cpus;
    int64_t start_ns, process_ns;
    long sleeps;
    int64_t cost_ns; /* of the quickest reading so far */
};

/* Find the threads that there are now, and start a stretch. `quota` is in CPUs. */
void meter_start(struct meter *meter, double quota);

void meter_stop(struct meter *meter);

/* End a stretch and start the next. It is safe in a signal handler. */
struct delay meter_lap(struct meter *meter);

/* Whether that thread has had a real share in the inferences so far. */
bool meter_is_working(const struct meter *meter, size_t index);

#endif
