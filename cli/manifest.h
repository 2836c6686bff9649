/* Starts a run folder: its run.json lists every planned case before any is measured. */
#ifndef PERFGATE_CLI_MANIFEST_H
#define PERFGATE_CLI_MANIFEST_H

#include "cli/command.h"
#include "runner/config/plan.h"

/* `baseline_path` may be NULL. */
json_t *manifest_build(const struct plan *plan, const struct arguments *arguments,
                       const char *baseline_path);

/*
 * Replace any earlier run in the folder, touching no file that a run did not write. With `resumes`,
 * take that run up instead: the manifest gets its names, and after its own cases, those of the
 * earlier run that it lacks, so that a phone which is still away stays an error.
 */
bool manifest_start_folder(const char *folder, json_t *manifest, const json_t *baseline,
                           bool resumes, struct error *error);

/* Add `run_id` and `started`. */
void manifest_stamp(json_t *document);

#endif
