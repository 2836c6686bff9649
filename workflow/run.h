/* Takes a plan through a run folder to a result. */
#ifndef PERFGATE_WORKFLOW_RUN_H
#define PERFGATE_WORKFLOW_RUN_H

#include "records/manifest.h"
#include "workflow/out_folder.h"
#include "workflow/run_options.h"

/* The result has no case for a shard that got none. */
struct finished_run {
    struct manifest manifest;
    struct result result;
};

/*
 * Start the folder, measure and judge, and write no report yet. From here on, a signal only cuts
 * the run short. Fails if it could not start. Release {0} or the run even on failure.
 */
bool run_plan(const struct plan *plan, const struct run_options *options, struct out_folder *out,
              struct finished_run *run, struct error *error);
void finished_run_release(struct finished_run *run);

#endif
