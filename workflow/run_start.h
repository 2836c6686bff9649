/* Starts a run folder: its run.json lists every planned case before any is measured. */
#ifndef PERFGATE_CLI_MANIFEST_H
#define PERFGATE_CLI_MANIFEST_H

#include "cli/out_folder.h"
#include "runner/config/plan.h"

/* `baseline_path` may be NULL. */
json_t *manifest_build(const struct plan *plan, const struct arguments *arguments,
                       const char *baseline_path);

/*
 * Replace any earlier run in the folder, touching no file that a run did not write. With --filter,
 * its other cases stay. Given the plan as `resumed`, take that run up instead; see resume.h.
 */
bool manifest_start(struct out_folder *out, json_t *manifest, const json_t *baseline,
                    const struct plan *resumed, struct error *error);

/* Remove what a run writes in a case's folder, and the folder if that was all. */
void manifest_remove_case(const char *case_folder);

/* Add `run_id` and `started`. */
void manifest_stamp(json_t *document);

#endif
