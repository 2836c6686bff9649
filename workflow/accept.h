/* Stores a saved result's cases in a baseline file, one perfgate at a time. */
#ifndef PERFGATE_WORKFLOW_ACCEPT_H
#define PERFGATE_WORKFLOW_ACCEPT_H

#include "analyzers/gate/acceptance.h"

struct accept_options {
    const char *result;   /* a run folder or a result.json */
    const char *baseline; /* NULL for the run's own, or else the default one */
    bool replace;
};

struct accepted_case {
    struct as_stored stored;
    char *id;
    enum acceptance outcome;
    size_t runs;   /* that the baseline now holds */
    char *because; /* why something was left out, or NULL */
};

struct accepted_run {
    struct as_stored stored;
    VECTOR(struct accepted_case) cases;
    char *baseline;     /* the path that was written */
    char *blind_config; /* the run's config, if it will not find that file by itself; or NULL */
};

extern const struct record_type accepted_run_record;

/* Fill {0}, and release it even on failure. Fails, and writes nothing, if no case can be stored. */
bool accept_run(const struct accept_options *options, struct accepted_run *accepted,
                struct error *error);

#endif
