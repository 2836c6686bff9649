/* Starts a run folder, in the place of any run that it holds. */
#ifndef PERFGATE_WORKFLOW_RUN_START_H
#define PERFGATE_WORKFLOW_RUN_START_H

#include "records/baseline.h"
#include "records/manifest.h"
#include "workflow/out_folder.h"
#include "workflow/run_options.h"

/*
 * Complete the manifest, and write it and the baseline, which may be NULL. Touches no file that a
 * run did not write. With a filter, the earlier run's other cases stay; for `resumes`, see
 * resume.h. The plan is needed only for that.
 */
bool run_start(struct out_folder *out, struct manifest *manifest, const struct baseline *baseline,
               const struct plan *plan, const struct run_options *options, struct error *error);

#endif
