/*
 * All of a commit's files in a folder of the cache, for programs that may load any of them. The
 * folder is reused by later runs, and belongs to one process at a time.
 */
#ifndef PERFGATE_RUNNER_GIT_TREE_H
#define PERFGATE_RUNNER_GIT_TREE_H

#include "base/lock.h"
#include "runner/git/commit.h"

struct tree {
    const struct commit *commit;
    char *top;      /* with no links */
    json_t *shared; /* as a set: the names that come from the checkout */
};

/* The lock must be held for as long as the folder is used. Release both even on failure. */
bool tree_open(struct tree *tree, const struct commit *commit, struct lock *lock,
               struct error *error);
void tree_release(struct tree *tree);

/* Whether the commit itself has a file or folder there. */
bool tree_holds(const struct tree *tree, const char *name);

/*
 * Add the checkout's file or folder, which git does not hold. A file of data is copied, since it
 * may be one that the workload writes. Anything else is linked.
 */
bool tree_share(struct tree *tree, const char *name, struct error *error);

#endif
