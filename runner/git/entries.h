/* A commit's own config, and which of its entries each of today's benchmarks descends from. */
#ifndef PERFGATE_RUNNER_GIT_ENTRIES_H
#define PERFGATE_RUNNER_GIT_ENTRIES_H

#include "runner/config/plan.h"
#include "runner/git/commit.h"

struct entries {
    struct commit *commit;
    char *name;            /* of its config, or NULL if it has none */
    struct config config;  /* with paths as if it lay in the checkout; see config_parse_sides() */
    struct error damage;   /* why that cannot be read */
    json_t *matches;       /* for each of today's benchmarks, the position of its entry, or null */
    const char *unmatched; /* the name of an entry that no benchmark descends from, or NULL */
};

/* Release it even on failure. */
bool entries_open(struct entries *entries, struct commit *commit, struct error *error);
void entries_release(struct entries *entries);

/*
 * A copy of the case's entry, with one value for each sweep. `given` has the keys that the caller
 * will override. NULL if the case is new, or with a `mismatch` if it cannot be told.
 */
json_t *entries_choose(struct entries *entries, const struct plan_case *planned,
                       const json_t *given, struct error *mismatch);

#endif
