/* The `git` and `build` keys of a side. docs/reference/revisions.md is the user's side of this. */
#ifndef PERFGATE_RUNNER_GIT_REVISIONS_H
#define PERFGATE_RUNNER_GIT_REVISIONS_H

#include "runner/config/plan.h"
#include "runner/git/range.h"

/*
 * Turn each side that names a revision into that revision's own entry of the config, with its
 * files, and fill the case's `commits`. A case with no such other side runs alone, and has
 * `new_benchmark` or `not_comparable` there. A case that has `commits` already is left as it is.
 * A side with `build` is built, unless the plan is dry.
 */
bool revisions_resolve(struct plan *plan, bool skips_unchanged, struct error *error);

/*
 * Before that, give one of the plan's cases the sides of two commits, built if need be, whatever
 * its `git` and `against` say. A commit with no entry for it has today's entry and its own files.
 * The case needs its `list_weights`.
 *
 * False with `unusable[side]` set, and no `error`, if a commit does not build or lacks a file. The
 * new side is tried first, and the old one only if that worked. Failed builds are not remembered.
 */
bool revisions_take(struct plan *plan, struct plan_case *planned,
                    const char *const commits[SIDE_COUNT], struct error unusable[SIDE_COUNT],
                    struct error *error);

/*
 * Fill each commit's `workload`, for a case that is not resolved yet. Commits with the same one
 * give the same side. It builds nothing, so after revisions_take(), sameness_is_proven() may yet
 * find that two builds made the same model.
 */
bool revisions_tell_apart(struct plan *plan, const struct plan_case *planned, commit_range *range,
                          struct error *error);

/* For many sides of one plan. Their files last as long as the plan does. */
struct resolver *revisions_open(struct plan *plan);
void revisions_close(struct resolver *resolver);

/* One side as revisions_take() makes it, or NULL. `new_metrics` may be NULL; see plan.h. */
json_t *revisions_side(struct resolver *resolver, const struct plan_case *planned,
                       const char *commit, metric_list *new_metrics, struct error *unusable,
                       struct error *error);

/*
 * After that: a list of packages, such as requirements.txt, that has changed since the side's
 * commit and that the side does not install for itself. NULL if there is none. Borrowed.
 */
const char *revisions_changed_packages(struct resolver *resolver, const json_t *side,
                                       const struct plan_case *planned);

#endif
