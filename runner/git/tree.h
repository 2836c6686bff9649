/*
 * All of a commit's files in a folder of the cache, for programs that may load any of them. The
 * folder is reused by later runs, and belongs to one process at a time.
 */
#ifndef PERFGATE_RUNNER_GIT_TREE_H
#define PERFGATE_RUNNER_GIT_TREE_H

#include "base/lock.h"
#include "base/sha256.h"
#include "runner/git/commit.h"

struct tree {
    const struct commit *commit;
    char *top;        /* with no links */
    json_t *shared;   /* as a set: the names that come from the checkout */
    json_t *left_out; /* paths in the checkout: see tree_leaves_out() */
};

/* Hosts may share a home and not its locks, so each has folders of its own, named by this. */
struct sha256 tree_owner(const char *clone);

/* The lock must be held for as long as the folder is used. Release both even on failure. */
bool tree_open(struct tree *tree, const struct commit *commit, struct lock *lock,
               struct error *error);
void tree_release(struct tree *tree);

/* In place of tree_open(): a tree that lies, or is to lie, in this folder as `files`. */
void tree_init(struct tree *tree, const struct commit *commit, const char *slot);

/*
 * Write it, as a repository of its own that borrows the clone's objects and tags. A build may then
 * run git in it, and the clone never hears of that.
 */
bool tree_fill_repository(struct tree *tree, struct error *error);
bool tree_move_submodule(struct tree *tree, const char *name, const char *commit,
                         struct error *error);

/* Whether it is a missing submodule's `.git` or a pointer of Git LFS, which a tree leaves so. */
bool tree_leaves_out(const char *path);

/* Whether it comes from the checkout. */
bool tree_shares(const struct tree *tree, const char *name);

/* Whether the commit itself has a file or folder there. */
bool tree_holds(const struct tree *tree, const char *name);

/*
 * Add the checkout's file or folder, which git does not hold. A file of data is copied, since it
 * may be one that the workload writes. Anything else is linked.
 */
bool tree_share(struct tree *tree, const char *name, struct error *error);

/* The same, but always by a link, which may be there already. */
bool tree_link(struct tree *tree, const char *name, struct error *error);

#endif
