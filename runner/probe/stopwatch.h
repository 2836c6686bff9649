/* Times the inferences of one order, and how long other work held each of them up. */
#ifndef PERFGATE_RUNNER_PROBE_STOPWATCH_H
#define PERFGATE_RUNNER_PROBE_STOPWATCH_H

#include "runner/probe/backend.h"
#include "runner/probe/foreign_work.h"
#include "runner/probe/slicing.h"

struct timed_inference {
    int64_t start_ns, duration_ns;
    int64_t delay_ns; /* a part of its duration */
};

/* {0} times the inferences and no more. */
struct stopwatch {
    bool measures_delay, is_paced;
    double quota; /* in CPUs */
    VECTOR(struct timed_inference) inferences;

    struct meter meter;
    bool is_slicing;
    size_t unmetered; /* the first inference since the meter's last lap */
    struct delay total;
    struct foreign_work foreign;
    bool was_crowded, watches_machine;
};

/* Load the workload, and reply with how long that took, less any delay. NULL on failure. */
void *stopwatch_load(struct stopwatch *watch, const struct backend *backend, struct error *error);

void stopwatch_start(struct stopwatch *watch, struct slice slice);

/* After a wait between inferences. */
void stopwatch_resume(struct stopwatch *watch);

bool stopwatch_time(struct stopwatch *watch, const struct backend *backend, void *state,
                    struct error *error);

void stopwatch_stop(struct stopwatch *watch);

/* Reply with the inferences so far, and forget them. */
void stopwatch_report(struct stopwatch *watch);

#endif
