/* The config's `inputs`, as the orders that probe/inputs.h describes. */
#ifndef PERFGATE_RUNNER_RUNTIMES_INPUTS_H
#define PERFGATE_RUNNER_RUNTIMES_INPUTS_H

#include "runner/launch/workload.h"

bool inputs_configure(struct workload *workload, struct error *error);

#endif
