/* The launches that are recorded: those that explain a side, and those of an app timed by its
 * marks. */
#ifndef PERFGATE_RUNNER_LAUNCH_TRACING_H
#define PERFGATE_RUNNER_LAUNCH_TRACING_H

#include "runner/case_run.h"

/* Write <side>.pftrace and what goes with it, recording again if a phone's trace falls short. */
bool tracing_run(struct case_run *run, enum side side, struct error *error);

/* As launch_run(), but a workload whose times exist only in a trace is recorded for them. */
bool tracing_time(struct case_run *run, enum side side, struct launch *launch,
                  struct run_order order, struct error *error);

#endif
