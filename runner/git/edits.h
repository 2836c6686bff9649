/* What turns a tree of HEAD into the checkout as it is now, less what earlier builds left there. */
#ifndef PERFGATE_RUNNER_GIT_EDITS_H
#define PERFGATE_RUNNER_GIT_EDITS_H

#include "runner/git/tree.h"

/*
 * From each name to a text that tells its content: for the tracked files that differ from `head`,
 * and for the sources that git neither tracks nor ignores. Release it even on failure.
 */
json_t *edits_list(const struct commit *head, struct error *error);

bool edits_apply(json_t *edits, struct tree *tree, struct error *error);

#endif
