/* What `run --resume` takes over from the run that the folder holds. */
#ifndef PERFGATE_CLI_RESUME_H
#define PERFGATE_CLI_RESUME_H

#include "cli/out_folder.h"
#include "runner/config/plan.h"

/*
 * The manifest gets the earlier run's names, and after its own cases, those that it lacks but the
 * config still has: outside --filter, or of a phone that is away. Each of those that would not
 * measure the same today gets an `error`.
 */
bool resume_take_up(json_t *manifest, const json_t *earlier, const struct plan *plan,
                    const struct out_folder *out, struct error *error);

#endif
