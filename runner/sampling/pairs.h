/* Fresh pairs of processes that take turns, until the statistics can tell or the time is up. */
#ifndef PERFGATE_RUNNER_SAMPLING_PAIRS_H
#define PERFGATE_RUNNER_SAMPLING_PAIRS_H

#include "base/clock.h"
#include "runner/sampling/sampler.h"

#define DEFAULT_MAX_TIME_NS (30 * NS_PER_S)
#define ALONE_IN_A_PAIR_NS (20 * NS_PER_MS)
#define TURNS_IN_A_PAIR_NS (160 * NS_PER_MS)
enum { WANTED_PAIRS = 10 };

bool pairs_sample(const struct sampler *sampler, struct error *error);

#endif
