/* A program that states one time for all its inferences may state their mean, or also their median.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_STATED_TIME_H
#define PERFGATE_RUNNER_LAUNCH_STATED_TIME_H

#include "runner/case_run.h"

/* After a timed run. A median lies below its mean, so it counts only if both sides state one. */
void stated_time_make_comparable(struct case_run *run, enum side side, struct launch *launch);

#endif
