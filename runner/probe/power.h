/*
 * Reads a board's power at rest, and then while the workload runs. Each sensor is a setting:
 *   rail gauge LAG FILE [FILE]   microwatts; or milliamps and millivolts
 *   rail counter LAG FILE        microjoules
 * LAG is how long a reading takes to follow a change, or 0 if that is not known.
 */
#ifndef PERFGATE_RUNNER_PROBE_POWER_H
#define PERFGATE_RUNNER_PROBE_POWER_H

#include "runner/probe/settings.h"

#define POWER_AT_REST "watts_at_rest"
#define POWER_AT_WORK "watts_at_work"

/*
 * Before loading, so that no thread of the runtime spins: reply with the first fact, and start the
 * process that reads the second. False if there is no sensor to read.
 */
bool power_open(const setting_list *settings);

/* Once, while inferences start that far apart. Keep them going until power_is_read(). */
void power_start(int64_t cycle_ns);

/* If so, it has replied with the second fact, or has failed to read it. */
bool power_is_read(void);

#endif
