/* What the user asked of a run, beyond its config. */
#ifndef PERFGATE_WORKFLOW_RUN_OPTIONS_H
#define PERFGATE_WORKFLOW_RUN_OPTIONS_H

#include "runner/config/plan.h"

/* Loads the plan again with no filter. The caller releases both even on failure. */
struct plan_loader {
    bool (*load)(const void *context, struct config *config, struct plan *plan,
                 struct error *error);
    const void *context;
};

/* All is borrowed, and only `config` is needed. */
struct run_options {
    const char *config;           /* its path as it was typed, or a model's */
    const char *against;          /* that model's other side */
    const char *const *overrides; /* each "KEY=VALUE"; ends with NULL */
    const char *filter;
    const char *baseline; /* in place of the config's */
    bool ignores_baseline;
    bool resumes;
    struct plan_loader unfiltered; /* to resume with a filter */
};

#endif
