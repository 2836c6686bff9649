/* Settings that are valid, and yet would have no effect on what is measured. */
#ifndef PERFGATE_RUNNER_CONFIG_IDLE_KEYS_H
#define PERFGATE_RUNNER_CONFIG_IDLE_KEYS_H

#include "runner/config/plan.h"

/* Fails for the first. Give it the whole plan, since a key may serve only some cases of a sweep. */
bool idle_keys_check(const struct plan *plan, struct error *error);

#endif
