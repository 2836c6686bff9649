/*
 * The energy of an inference, on a board with a power sensor. A sensor is far slower than a turn,
 * so each side gets a launch of its own for it, with nothing else loaded.
 */
#ifndef PERFGATE_RUNNER_SAMPLING_ENERGY_H
#define PERFGATE_RUNNER_SAMPLING_ENERGY_H

#include "runner/case_run.h"

/*
 * After a round, add the metric to its launches, and to its pair if it has one. That takes seconds,
 * so unless the gate is set, it is done only for the first round.
 */
bool energy_add_to_round(struct case_run *run, bool has_pair, struct error *error);

#endif
