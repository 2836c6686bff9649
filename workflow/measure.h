/* Measures and judges a plan's cases: the host's first, and then all other devices at once. */
#ifndef PERFGATE_WORKFLOW_MEASURE_H
#define PERFGATE_WORKFLOW_MEASURE_H

#include "records/baseline.h"
#include "records/manifest.h"
#include "runner/config/plan.h"

/*
 * The first entries of the manifest's cases are the plan's, in order. With `resumes`, a case that
 * the folder already holds is only judged. After an interrupt, those left count as not measured.
 */
struct result measure_plan(const struct plan *plan, const char *folder,
                           const struct manifest *manifest, const struct baseline *baseline,
                           bool resumes);

#endif
