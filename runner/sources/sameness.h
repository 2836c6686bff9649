/* Whether a case's two sides are provably the same. In any doubt they are not. */
#ifndef PERFGATE_RUNNER_SOURCES_SAMENESS_H
#define PERFGATE_RUNNER_SOURCES_SAMENESS_H

#include "runner/config/plan.h"

/* Whether they differ in nothing, unless in the content of their models and inputs. */
bool sameness_is_possible(const struct plan_case *planned);

/* Whether they differ in nothing. `hashes` is an object that spares reading a file twice. */
bool sameness_is_proven(const struct plan_case *planned, json_t *hashes);

/* Where both sides are the same, keep one, and hardly time it. */
void sameness_skip_unchanged(struct plan *plan);

#endif
