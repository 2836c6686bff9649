/* What a case's result rests on, so that --resume keeps only a case that would measure the same. */
#ifndef PERFGATE_RUNNER_CASE_DIGEST_H
#define PERFGATE_RUNNER_CASE_DIGEST_H

#include "base/sha256.h"
#include "runner/config/plan.h"

/* Look once at what lies around the cases: the repository, nearby code and the variables. */
void case_digest_survey(struct plan *plan);

struct sha256 case_digest(const struct plan_case *planned);

/* Whether the folder holds this very case, with the same digest, measured to the end. */
bool case_is_done(const struct plan_case *planned, const char *folder);

#endif
