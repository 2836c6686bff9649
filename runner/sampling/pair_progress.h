/* The line that shows how a comparison stands. */
#ifndef PERFGATE_RUNNER_SAMPLING_PAIR_PROGRESS_H
#define PERFGATE_RUNNER_SAMPLING_PAIR_PROGRESS_H

#include "runner/sampling/sampler.h"

/* Call it only between pairs, when nothing is being timed. */
void pair_progress_show(const struct sampler *sampler, int64_t most_left_ns);

#endif
