/* What the user asked of a bisection. */
#ifndef PERFGATE_WORKFLOW_BISECT_REQUEST_H
#define PERFGATE_WORKFLOW_BISECT_REQUEST_H

#include "workflow/run_options.h"

/* All is borrowed. */
struct bisect_request {
    struct run_options run; /* its `config` and `overrides`, for lines that repeat a comparison */
    /* Each comparison has a plan of its own, whose sides are set between these two. */
    struct plan_loader choose_cases;
    bool (*find_files)(struct plan *plan, struct error *error);

    const char *good, *bad;
    const char *check; /* the one to seek, or NULL */
    bool of_runtime, is_offline;
    const char *folder;
    const string_list *inputs; /* which may not be replaced */
    bool keeps_finished;       /* take up a finished bisection's comparisons too */
};

#endif
