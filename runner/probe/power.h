/*
 * Reads a board's power at rest, and then while the workload runs. Each sensor is a setting:
 *   rail gauge LAG FILE [FILE]   microwatts; or milliamps and millivolts
 *   rail counter LAG FILE        microjoules
 * LAG is how long a reading takes to follow a change, or 0 if that is not known.
 */
#ifndef PERFGATE_RUNNER_PROBE_POWER_H
#define PERFGATE_RUNNER_PROBE_POWER_H

#include "runner/probe/settings.h"
#include "runner/probe/stopwatch.h"

#define POWER_AT_REST "watts_at_rest"
#define POWER_AT_WORK "watts_at_work"
#define POWER_CYCLE_NS "cycle_at_work_ns" /* from one inference to the next */
#define POWER_BUSY_NS "busy_at_work_ns"   /* the part of that within the inference */

/*
 * Before loading, so that no thread of the runtime spins: reply with the first fact, and start the
 * process that reads the others. False if there is no sensor to read.
 */
bool power_open(void);

/* Once, after an inference. Keep them going until power_is_read(). 0 is back to back. */
void power_start(struct stopwatch *watch, int64_t period_ns);

/*
 * After one or more further inferences, which it takes off the stopwatch, since a quick model runs
 * millions. If true, it has replied with the other facts, or has failed to read them.
 */
bool power_is_read(struct stopwatch *watch);

#endif
