/* Keeps the working threads of two probes on the same CPUs, so that their turns meet the same
 * speeds. */
#ifndef PERFGATE_RUNNER_PROBE_PLACING_H
#define PERFGATE_RUNNER_PROBE_PLACING_H

#include "runner/probe/meter.h"

/*
 * Give each thread that the meter has seen working a CPU of its own, counting on from
 * `first`. It does nothing if they outnumber the CPUs, or if the workload has placed any of them
 * itself.
 */
void placing_settle(const struct meter *meter, int64_t first);

#endif
