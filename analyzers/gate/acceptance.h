/* Takes a result's cases into the baseline, and loses none of its runs unasked. */
#ifndef PERFGATE_ANALYZERS_GATE_ACCEPTANCE_H
#define PERFGATE_ANALYZERS_GATE_ACCEPTANCE_H

#include "records/baseline.h"
#include "records/result.h"

/* As for the warning of the check on threads. */
#define DISTURBING_WAIT_SHARE 0.2

enum acceptance {
    ACCEPT_SKIPPED,
    ACCEPT_ALREADY_HELD,
    ACCEPT_ADDED_RUN,
    ACCEPT_STARTED_ANEW,
    ACCEPT_DISTURBED, /* its facts were taken, and its timings were not */
    ACCEPT_DISAGREES, /* the same, because the stored runs are at another level */
};

/*
 * The run joins those stored for its environment or, with `replace`, takes their place. `why` gets
 * the cause and the next step for anything that was left out.
 */
enum acceptance baseline_accept(struct baseline *baseline, const struct case_result *judged,
                                const struct run_origin *run, bool replace, struct buffer *why);

#endif
