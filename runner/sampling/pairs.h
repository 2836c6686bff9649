/* Fresh pairs of processes that take turns, until the statistics can tell or the time is up. */
#ifndef PERFGATE_RUNNER_SAMPLING_PAIRS_H
#define PERFGATE_RUNNER_SAMPLING_PAIRS_H

#include "base/clock.h"
#include "runner/case_run.h"

#define DEFAULT_MAX_TIME_NS (30 * NS_PER_S)
#define ALONE_IN_A_PAIR_NS (20 * NS_PER_MS)
#define TURNS_IN_A_PAIR_NS (160 * NS_PER_MS)
enum { WANTED_PAIRS = 10 };

/* Fills the case's samples. */
bool pairs_sample(struct case_run *run, struct error *error);

#endif
