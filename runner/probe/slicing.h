/*
 * Lets two probes take turns within a long inference. After each slice, this one says `paused`, and
 * stands still until it reads a byte.
 */
#ifndef PERFGATE_RUNNER_PROBE_SLICING_H
#define PERFGATE_RUNNER_PROBE_SLICING_H

#include "runner/probe/meter.h"

/* What happened to the inference between slicing_enter() and slicing_leave(). */
struct sliced {
    int64_t paused_ns;
    struct delay delay; /* of its slices but the last, which is still on the meter */
};

/*
 * The clock on the wall can end a slice at any moment, but may cut a sleep of the workload short.
 * CPU time never does, but moves only with the kernel's tick.
 */
struct slice {
    int64_t length_ns; /* 0 for no slices */
    bool by_cpu_time;
};

/* False if the system has no timer for it. */
bool slicing_start(struct meter *meter, struct slice slice);
void slicing_stop(void);

/* Pauses come only between these. */
void slicing_enter(void);
struct sliced slicing_leave(void);

#endif
