/* Whether a case gives the answers of its other side, and on an accelerator those of the CPU. */
#ifndef PERFGATE_RUNNER_LAUNCH_OUTPUTS_H
#define PERFGATE_RUNNER_LAUNCH_OUTPUTS_H

#include "runner/case_run.h"

/* Unless the gate `outputs` is off, fill the `answers` of its samples. */
bool outputs_compare(struct case_run *run, struct error *error);

#endif
