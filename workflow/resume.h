/* What `run --resume` takes over from the run that the folder holds. */
#ifndef PERFGATE_WORKFLOW_RESUME_H
#define PERFGATE_WORKFLOW_RESUME_H

#include "records/manifest.h"
#include "workflow/run_options.h"

/*
 * The manifest gets the earlier run's names, and after its own cases, those that it lacks but the
 * config still has: outside --filter, or of a phone that is away. Each of those that would not
 * measure the same today gets an `error`.
 */
bool resume_take_up(struct manifest *manifest, const struct manifest *earlier,
                    const struct plan *plan, const struct run_options *options, const char *folder,
                    struct error *error);

#endif
