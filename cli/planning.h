/* From a command line to the cases that this process will measure. */
#ifndef PERFGATE_CLI_PLANNING_H
#define PERFGATE_CLI_PLANNING_H

#include "cli/command.h"
#include "runner/config/plan.h"

/* clang-format off */
#define PLAN_FLAGS \
    {"filter", "REGEX", "Run only the cases in whose id this is found."}, \
    {"set", "KEY=VALUE", "Set a config key, such as threads=4 or max_time=1min. May be repeated."}
#define OFFLINE_FLAG {"offline", NULL, "Fetch no runtime; stop if one is missing."}
#define SHARD_FLAGS \
    {"shard", "I/N", "Run only this share, from 1. auto or auto/N asks the scheduler."}, \
    {"durations", "RESULT", "Balance the shards by this earlier result."}, \
    {"batch", "NAME", "Only shards with the same name merge. Default: the scheduler's."}
/* clang-format on */

/*
 * Reads the config or the model that is the first word, with PLAN_FLAGS, SHARD_FLAGS, --against
 * and --skip-unchanged. Only a shard can end with no case. Release the config and the plan even on
 * failure.
 */
bool planning_load(const struct arguments *arguments, struct config *config, struct plan *plan,
                   struct error *error);

/* Its two halves, for a command that sets the cases' sides between them. */
bool planning_choose(const struct arguments *arguments, struct config *config, struct plan *plan,
                     struct error *error);
bool planning_find_files(struct plan *plan, struct error *error);

#endif
