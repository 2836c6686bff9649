/* One long run of a side, to see what heat does to it. */
#ifndef PERFGATE_RUNNER_SAMPLING_SUSTAINED_H
#define PERFGATE_RUNNER_SAMPLING_SUSTAINED_H

#include "runner/case_run.h"

/* Adds its points to the samples, if the benchmark asks for such a run. */
bool sustained_run(struct case_run *run, enum side side, struct error *error);

#endif
