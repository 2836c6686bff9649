/* Takes a plan through a run folder to a result. */
#ifndef PERFGATE_WORKFLOW_RUN_H
#define PERFGATE_WORKFLOW_RUN_H

#include "records/manifest.h"
#include "runner/config/plan.h"
#include "workflow/out_folder.h"

/* Loads the plan again with no filter. The caller releases both even on failure. */
struct plan_loader {
    bool (*load)(const void *context, struct config *config, struct plan *plan,
                 struct error *error);
    const void *context;
};

/* All is borrowed, and only `config` is needed. */
struct run_options {
    const char *config;           /* its path as it was typed */
    const char *const *overrides; /* each "KEY=VALUE"; ends with NULL */
    const char *filter;
    const char *baseline; /* in place of the config's */
    bool ignores_baseline;
    bool resumes;
    struct plan_loader unfiltered; /* to resume with a filter */
};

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
