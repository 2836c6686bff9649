/* From a command line to the cases that this process will measure. */
#ifndef PERFGATE_CLI_PLANNING_H
#define PERFGATE_CLI_PLANNING_H

#include "cli/command.h"
#include "runner/config/plan.h"

/* clang-format off */
#define PLAN_FLAGS \
    {"filter", "REGEX", "Run only the cases whose id matches. 'perfgate run --dry-run' lists the ids."}, \
    {"set", "KEY=VALUE", "Set a config key, such as threads=4 or max_time=1min. May be repeated."}
#define OFFLINE_FLAG {"offline", NULL, "Do not download a missing runtime; stop with an error."}
#define SHARD_FLAGS \
    {"shard", "I/N", "Split the cases over N jobs and run part I, such as 2/3. With auto or auto/N, the CI or Slurm supplies the numbers."}, \
    {"durations", "RESULT", "Even out the shards by how long each case took in this earlier run."}, \
    {"batch", "NAME", "A name for this set of shards, so that merge cannot mix two nights. Default: the CI's pipeline id."}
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
