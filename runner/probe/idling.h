/*
 * Keeps a side that waits for its turn off the CPUs. A runtime's idle threads may spin for a long
 * time, so a small second process stops this one until its next order arrives.
 */
#ifndef PERFGATE_RUNNER_PROBE_IDLING_H
#define PERFGATE_RUNNER_PROBE_IDLING_H

#include <stdbool.h>

/* Call it before the workload starts any thread. Without it, the others do nothing. */
void idling_prepare(void);

/* Returns once there is something to read on standard input. */
void idling_wait_for_order(void);

void idling_finish(void);

#endif
