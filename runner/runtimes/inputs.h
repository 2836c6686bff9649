/* The config's `inputs`, `dims` and `samples`, as the settings of probe/inputs.h and feed.h. */
#ifndef PERFGATE_RUNNER_RUNTIMES_INPUTS_H
#define PERFGATE_RUNNER_RUNTIMES_INPUTS_H

#include "runner/launch/workload.h"

/* For `seed`, and the whole case's `dims` and `samples`. Describes all of the side's inputs. */
bool inputs_prepare(struct workload *workload, const struct plan_case *planned, enum side side,
                    struct error *error);

/* For `inputs`. */
bool inputs_configure(struct workload *workload, struct error *error);

#endif
