/* The `git` key of a side. docs/revisions.md is the user's side of this. */
#ifndef PERFGATE_RUNNER_GIT_REVISIONS_H
#define PERFGATE_RUNNER_GIT_REVISIONS_H

#include "runner/config/plan.h"

/*
 * Turn each side that names a revision into that revision's own entry of the config, with its
 * files, and fill the case's `commits`. A case with no such other side runs alone, and has
 * `new_benchmark` or `not_comparable` there.
 */
bool revisions_resolve(struct plan *plan, bool skips_unchanged, struct error *error);

#endif
