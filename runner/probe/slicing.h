/*
 * Lets two probes take turns within a long inference. After each slice of CPU time, this one says
 * `paused`, and stands still until it reads a byte. Only a running thread is interrupted, so no
 * sleep or system call of the workload is cut short.
 */
#ifndef PERFGATE_RUNNER_PROBE_SLICING_H
#define PERFGATE_RUNNER_PROBE_SLICING_H

#include "runner/probe/meter.h"

/* What happened to the inference between slicing_enter() and slicing_leave(). */
struct sliced {
    int64_t paused_ns;
    struct delay delay; /* of its slices but the last, which is still on the meter */
};

/* False if the system has no timer for it. */
bool slicing_start(struct meter *meter, int64_t slice_ns);
void slicing_stop(void);

/* Pauses come only between these. */
void slicing_enter(void);
struct sliced slicing_leave(void);

#endif
