/* When a run was made, and which commit it is about. */
#ifndef PERFGATE_WORKFLOW_ORIGIN_H
#define PERFGATE_WORKFLOW_ORIGIN_H

#include "records/result.h"
#include "runner/config/config.h"

/* Set `started` to now, and a new `run_id`. */
void origin_stamp(struct run_origin *run);

/*
 * Set `commit`, `commit_parents`, `uncommitted_changes` and `config_in_repository`, if the config
 * is in a repository. For a config that is {0}, the working folder counts. Where git cannot tell,
 * set only the commit that the CI names.
 */
void origin_note(struct run_origin *run, const struct config *config);

#endif
