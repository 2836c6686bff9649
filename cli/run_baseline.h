/*
 * The baseline that cases are judged against. One that is named and not there is the stand-in
 * {"missing": PATH}, so that its comparisons are still owed. NULL with no error means none.
 */
#ifndef PERFGATE_CLI_RUN_BASELINE_H
#define PERFGATE_CLI_RUN_BASELINE_H

#include "cli/command.h"
#include "runner/config/config.h"

/*
 * That of --baseline, which must exist, or else the config's. NAME.yaml that names none has
 * NAME.baseline.json beside it, if that exists. The config may be {0}.
 */
json_t *run_baseline_read(const struct arguments *arguments, const struct config *config,
                          struct error *error);

/* Its absolute path, or NULL if none is named. The caller frees it. */
char *run_baseline_path(const struct arguments *arguments, const struct config *config);

/* Add `baseline` and `baseline_in_config` to a manifest or a result, if one is named. */
void run_baseline_name(json_t *document, const struct arguments *arguments,
                       const struct config *config);

/* Note in the manifest whether it will be kept, or is missing. */
void run_baseline_note(json_t *manifest, const json_t *baseline);

/* Fails if a file has the copy's name, and the folder's manifest, or NULL, tells of no copy. */
bool run_baseline_check_copy(const char *folder, const json_t *manifest, struct error *error);

/* Copy it into the run folder; or, with nothing to copy, remove an earlier copy. */
bool run_baseline_keep(const char *folder, const json_t *baseline, struct error *error);

/* As the run saw it. A copy that was kept, and is now lost or changed, is an error. */
json_t *run_baseline_restore(const char *folder, const json_t *manifest, struct error *error);

#endif
