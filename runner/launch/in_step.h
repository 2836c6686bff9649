/*
 * Two workloads run on the same inputs, of whose outputs only sums are kept. The reference goes
 * ahead by a batch of inferences. Mostly that is all of them, so that only one is loaded at a time.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_IN_STEP_H
#define PERFGATE_RUNNER_LAUNCH_IN_STEP_H

#include "records/agreement.h"
#include "records/samples.h"
#include "runner/launch/workload.h"

struct in_step {
    const struct workload *workloads[SIDE_COUNT]; /* the old one is the reference, or NULL */
    size_t inferences;                            /* 0 for each sample, and at least a few */
    bool may_load_both;
    bool are_logits;
    bool reference_failed;         /* set on failure */
    struct optional refused_input; /* likewise, if it was on a generated one that was never timed */
};

/* Add the inferences to the agreement. */
bool in_step_run(struct in_step *job, struct agreement *agreement, struct error *error);

#endif
