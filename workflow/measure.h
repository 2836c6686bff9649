/* Measures and judges a plan's cases: the host's first, and then all phones at once. */
#ifndef PERFGATE_CLI_MEASURE_H
#define PERFGATE_CLI_MEASURE_H

#include "base/json.h"
#include "runner/config/plan.h"

/*
 * The first entries of the manifest's cases are the plan's, in order. With `resumes`, a case that
 * the folder already holds is only judged. After an interrupt, those left count as not measured.
 */
json_t *measure_plan(const struct plan *plan, const char *folder, const json_t *manifest,
                     const json_t *baseline, bool resumes);

#endif
