/* The launches that time a side's operators, and nothing else. */
#ifndef PERFGATE_RUNNER_LAUNCH_PROFILING_H
#define PERFGATE_RUNNER_LAUNCH_PROFILING_H

#include "runner/case_run.h"

/* Keep the profile of one launch, if the runtime has a profiler of its own. */
bool profiling_keep_one(struct case_run *run, enum side side, struct error *error);

/* Whether the timed pairs show a change that more profiles could explain. */
bool profiling_is_wanted(const struct case_run *run, enum phase phase);

/* Launch the two sides in turns, and write each one's <side>.operators.json. */
bool profiling_in_turns(struct case_run *run, enum phase phase, struct error *error);

#endif
