/* Fresh pairs of processes that take turns, until the statistics can tell or the time is up. */
#ifndef PERFGATE_RUNNER_SAMPLING_PAIRS_H
#define PERFGATE_RUNNER_SAMPLING_PAIRS_H

#include "runner/sampling/pair_length.h"

#define DEFAULT_MAX_TIME_NS (30 * NS_PER_S)
#define ALONE_IN_A_PAIR_NS (20 * NS_PER_MS)

bool pairs_sample(const struct sampler *sampler, struct error *error);

#endif
