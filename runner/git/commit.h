/* What a commit holds, and how the user's checkout differs from it. */
#ifndef PERFGATE_RUNNER_GIT_COMMIT_H
#define PERFGATE_RUNNER_GIT_COMMIT_H

#include "runner/git/checkout.h"

struct commit {
    const struct checkout *checkout;
    char *id;
    json_t *files;       /* from each name to "MODE OBJECT" */
    json_t *differences; /* as a set: names that are not surely the same in the checkout */
    json_t *renames;     /* from today's name to the commit's; NULL until needed */
};

/* The commit that a revision names, or NULL on failure. The caller frees it. */
char *commit_named(const char *folder, const char *revision, struct error *error);

/*
 * The same. With `is_base`, a branch that has moved on since HEAD left it
 * stands for the commit where the two parted.
 */
char *commit_find(const struct checkout *checkout, const char *revision, bool is_base,
                  struct error *error);

/* Release it even on failure. */
bool commit_open(struct commit *commit, const struct checkout *checkout, const char *id,
                 struct error *error);
void commit_release(struct commit *commit);

/* Whether the checkout's file can stand in for the commit's. */
bool commit_has_same(const struct commit *commit, const char *name);

/* Whether the commit has the file and the checkout has not. */
bool commit_lost(const struct commit *commit, const char *name);

/* What today's file was called in the commit: the name itself, unless it was renamed. Borrowed. */
const char *commit_name_for(struct commit *commit, const char *name);

#endif
