/*
 * The baseline that cases are judged against. One that is named and not there has `missing` set,
 * so that its comparisons are still owed. NULL with no error means none.
 */
#ifndef PERFGATE_WORKFLOW_RUN_BASELINE_H
#define PERFGATE_WORKFLOW_RUN_BASELINE_H

#include "records/baseline.h"
#include "records/manifest.h"
#include "runner/config/config.h"

/*
 * That of --baseline (`given`, or NULL), which must exist, or else the config's. NAME.yaml that
 * names none has NAME.baseline.json beside it, if that exists, or else its own cases of the
 * default one. The config may be {0}.
 */
struct baseline *run_baseline_read(const char *given, const struct config *config,
                                   struct error *error);

/* The file that a config at this path uses if it names none, or NULL. The caller frees it. */
char *run_baseline_find(const char *config);

/* As the run saw it. A copy that was kept, and is now lost or changed, is an error. */
struct baseline *run_baseline_restore(const char *folder, const struct manifest *manifest,
                                      struct error *error);

/* For what those two give, NULL included. */
void run_baseline_free(struct baseline *baseline);

/* Set `baseline` and `baseline_in_config`, if one is named. */
void run_baseline_name(struct run_origin *run, const char *given, const struct config *config);

/* Note in the manifest whether it will be kept, or is missing. */
void run_baseline_note(struct manifest *manifest, const struct baseline *baseline);

/* Fails if a file has the copy's name, and the folder's manifest, or {0}, tells of no copy. */
bool run_baseline_check_copy(const char *folder, const struct manifest *manifest,
                             struct error *error);

/* Copy it into the run folder; or, with nothing to copy, remove an earlier copy. */
bool run_baseline_keep(const char *folder, const struct baseline *baseline, struct error *error);

#endif
