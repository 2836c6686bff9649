/* What a run gives beside its latency: the metrics that it prints, and the size of its output. */
#ifndef PERFGATE_RUNNER_LAUNCH_LAUNCH_VALUES_H
#define PERFGATE_RUNNER_LAUNCH_LAUNCH_VALUES_H

#include "runner/launch/launch.h"

/* Add the patterns of the benchmark's `metrics` to the workload's, and order its output counted. */
bool launch_values_configure(struct workload *workload, const struct plan_case *planned,
                             enum side side, struct error *error);

/* After a run: fill `values`, and where the workload prints its times, `inferences`. */
bool launch_values_take(struct launch *launch, struct error *error);

#endif
