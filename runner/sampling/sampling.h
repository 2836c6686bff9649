/* The timed launches of a case: one side alone, or fresh pairs that take turns until they tell. */
#ifndef PERFGATE_RUNNER_SAMPLING_SAMPLING_H
#define PERFGATE_RUNNER_SAMPLING_SAMPLING_H

#include "runner/case_run.h"

/* Fills the case's samples. */
bool sampling_run(struct case_run *run, struct error *error);

struct time_estimate {
    int64_t usual_ns, longest_ns;
};

/* For a model of a few milliseconds, with its traced launches. */
struct time_estimate sampling_estimate(const struct plan_case *planned);

#endif
