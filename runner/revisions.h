/* The `git` key of a side, and cases in which nothing has changed. */
#ifndef PERFGATE_RUNNER_REVISIONS_H
#define PERFGATE_RUNNER_REVISIONS_H

#include "runner/config/plan.h"

/*
 * Give each side that names a revision that revision's model. A case whose model is newer than the
 * other side's revision runs alone, and cannot pass by comparison.
 */
bool revisions_resolve(struct plan *plan, struct error *error);

/* Where both sides have the same settings and the same model, keep one, and hardly time it. */
void revisions_skip_unchanged(struct plan *plan);

#endif
