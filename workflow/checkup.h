/* Tries each thing that a run does to a remote device, one step at a time. */
#ifndef PERFGATE_WORKFLOW_CHECKUP_H
#define PERFGATE_WORKFLOW_CHECKUP_H

#include "runner/config/plan.h"

/* The benchmark that a checkup runs. It needs nothing but the device's shell. */
json_t *checkup_benchmark(void);

/*
 * Gives [] {name, status ("ok" or "failed"), message}, up to the step that makes the rest
 * pointless. The folder gets the trace, the logs and every call over the link.
 */
json_t *checkup_run(const struct plan *plan, const struct plan_case *planned, const char *folder);

#endif
