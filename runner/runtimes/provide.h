/* Sees to it, before anything is measured, that this host has the runtimes that a plan needs. */
#ifndef PERFGATE_RUNNER_RUNTIMES_PROVIDE_H
#define PERFGATE_RUNNER_RUNTIMES_PROVIDE_H

#include "runner/config/plan.h"

/*
 * Fetch what is missing, and then check as runner_check_runtimes() does. With `is_offline`, or with
 * PERFGATE_OFFLINE set, a missing one is an error. No other thread may be running.
 */
bool runtimes_provide(const struct plan *plan, bool is_offline, struct error *error);

/* The name of what forbids fetching, for a message; or NULL. */
const char *runtimes_ban_on_fetching(bool is_offline);

/* The same for one side on one phone or board. */
bool runtimes_provide_on_device(const json_t *side, const struct device *device, const char *ban,
                                struct error *error);

#endif
