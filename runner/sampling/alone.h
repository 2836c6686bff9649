/* Launches of a side that has no other: enough for its level, and more while a check is open. */
#ifndef PERFGATE_RUNNER_SAMPLING_ALONE_H
#define PERFGATE_RUNNER_SAMPLING_ALONE_H

#include "base/clock.h"
#include "runner/sampling/sampler.h"

#define USUAL_TIME_ALONE_NS (6 * NS_PER_S)
#define LAUNCH_ALONE_NS (200 * NS_PER_MS)
enum { WANTED_LAUNCHES = 10 };

bool alone_sample(const struct sampler *sampler, struct error *error);

#endif
