/* One side's share of the timed launches: a fresh process, run alone and then in turns. */
#ifndef PERFGATE_RUNNER_SAMPLING_TIMED_SIDE_H
#define PERFGATE_RUNNER_SAMPLING_TIMED_SIDE_H

#include "analyzers/stats/stats.h"
#include "runner/case_run.h"

struct timed_side {
    struct case_run *run;
    enum side side;
    struct launch launch;
    double typical_ns; /* the steady time of one inference, once it has run alone */
    double turn_ns;    /* how long its last turn took */
    double peak_bytes, first_ns, init_ns;
    series steady; /* every inference after warm-up, in turns too */
};

/*
 * Load, warm up, and run alone for about `alone_ns`. Each launch is added to the case's samples.
 * Stop the side even on failure.
 */
bool timed_side_start(struct timed_side *timed, struct case_run *run, enum side side,
                      int64_t alone_ns, struct error *error);

/* Run for a moment, and give the time of one inference. */
bool timed_side_turn(struct timed_side *timed, double *time_ns, struct error *error);

/* Add the figures that a pair keeps of each side, but for its turns. */
void timed_side_describe(const struct timed_side *timed, json_t *side_of_pair);

void timed_side_stop(struct timed_side *timed);

#endif
