/*
 * Keeps a device's troubles out of the samples. A round of launches starts on a cool device, and
 * is done again if the link dropped, the device throttled, or the screen went dark on an app. On
 * the host it simply runs.
 */
#ifndef PERFGATE_RUNNER_SAMPLING_ATTEMPT_H
#define PERFGATE_RUNNER_SAMPLING_ATTEMPT_H

#include "runner/case_run.h"
#include "runner/sampling/sampler.h"

enum heat_rule { HEAT_SPOILS, HEAT_IS_EXPECTED };

/* Whatever a discarded round added to the case's samples is taken out again. */
bool attempt(struct case_run *run, enum heat_rule rule, round_of_launches *round, void *context,
             struct error *error);

bool attempt_saw_dark_screen(const struct conditions *conditions);

#endif
