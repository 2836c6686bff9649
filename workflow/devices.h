/* Lists the devices of a target that has diagnostics, and checks them for a bug report. */
#ifndef PERFGATE_WORKFLOW_DEVICES_H
#define PERFGATE_WORKFLOW_DEVICES_H

#include "runner/config/plan.h"

/*
 * Find the devices that an entry of `targets` selects, with one small case on each. Release the
 * config and the plan even on failure.
 */
bool devices_plan(const json_t *entry, struct config *config, struct plan *plan,
                  struct error *error);

/*
 * Gives {devices [] {serial, id, usable, problem, and the target's own facts}}, and a `problem` of
 * its own if no device was found.
 */
json_t *devices_list(const struct plan *plan);

/* Give each device of the listing the `steps` of its checkup, and write all to a zip file. */
bool devices_check(const struct plan *plan, json_t *listing, const char *bundle,
                   struct error *error);

#endif
