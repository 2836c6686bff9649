/* Deals a plan's cases out to shards, the same way on every host. */
#ifndef PERFGATE_RUNNER_SHARDS_SPLIT_H
#define PERFGATE_RUNNER_SHARDS_SPLIT_H

#include "records/manifest.h"
#include "runner/config/plan.h"

/*
 * Keep the cases of the plan's own shard, which may be none, and set its `split`. `past` is an
 * earlier result whose durations balance the shards, or NULL. Without a `batch`, the scheduler's
 * counts.
 */
void split_plan(struct plan *plan, const struct result *past, const char *batch);

#endif
