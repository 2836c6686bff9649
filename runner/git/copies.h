/* Single files as a commit has them, Git LFS included, copied into the cache. */
#ifndef PERFGATE_RUNNER_GIT_COPIES_H
#define PERFGATE_RUNNER_GIT_COPIES_H

#include "runner/git/commit.h"

/*
 * The path of a copy with the file's own name, or of the file outside the repository that a link
 * leads to. It lasts as long as the checkout. NULL with no error if the commit has no such file.
 */
const char *copies_fetch(const struct commit *commit, const char *name, struct error *error);

/*
 * A runtime looks for weights beside their model. From an object of relative names and copies,
 * make one folder of them. The caller frees its path. NULL on failure.
 */
char *copies_gather(json_t *copies, struct error *error);

/* Whether the file is a pointer of Git LFS. */
bool lfs_is_pointer(const char *path);

/* Put the content in such a pointer's place. `folder` is in the clone that it belongs to. */
bool lfs_replace_pointer(const char *folder, const char *path, struct error *error);

#endif
