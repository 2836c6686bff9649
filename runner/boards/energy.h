/*
 * The energy of an inference, on a board with a power sensor. A sensor is far slower than a turn,
 * so each side gets a launch of its own for it, with nothing else loaded.
 */
#ifndef PERFGATE_RUNNER_BOARDS_ENERGY_H
#define PERFGATE_RUNNER_BOARDS_ENERGY_H

#include "runner/case_run.h"

/*
 * After a round, add the metric to its launches, and to its pair if it has one. That takes seconds,
 * so it stops once the gate is decided. With no gate, only the new side's first launch gets it.
 */
bool energy_add_to_round(struct case_run *run, bool has_pair, struct error *error);

#endif
