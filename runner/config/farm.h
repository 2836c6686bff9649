/*
 * Targets that say which shard they are plugged into. Every host knows them from the config alone.
 */
#ifndef PERFGATE_RUNNER_CONFIG_FARM_H
#define PERFGATE_RUNNER_CONFIG_FARM_H

#include "runner/config/plan.h"

/* From 1, or 0 for a target that any shard may serve. */
size_t farm_shard_of(const json_t *target);

/* The rules for the targets that the plan uses. */
bool farm_check(const struct plan *plan, struct error *error);

/*
 * Append a device for each serial of a target that has a shard, whether or not it is there, and
 * named by the config. Devices are looked for only on the plan's own shard.
 */
void farm_discover(struct plan *plan, const char *target_name, const json_t *target);

#endif
