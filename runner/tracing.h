/* The traced launches of a case, which explain what the timed ones measured. */
#ifndef PERFGATE_RUNNER_TRACING_H
#define PERFGATE_RUNNER_TRACING_H

#include "runner/case_run.h"

/* Write <side>.pftrace and its log into the case's folder, and note them in its record. */
bool tracing_run(struct case_run *run, enum side side, struct error *error);

#endif
