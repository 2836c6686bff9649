/* What a side's model gives for its inputs, kept so that the two sides can be compared. */
#ifndef PERFGATE_RUNNER_LAUNCH_OUTPUTS_H
#define PERFGATE_RUNNER_LAUNCH_OUTPUTS_H

#include "runner/case_run.h"

/* If the gate `outputs` is set, write <side>.outputs.json: {outputs: [] {name, type, size_bytes,
 * hex}}. */
bool outputs_keep(struct case_run *run, enum side side, struct error *error);

#endif
