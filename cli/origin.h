/* Which commit a run or a result is about. */
#ifndef PERFGATE_CLI_ORIGIN_H
#define PERFGATE_CLI_ORIGIN_H

#include "runner/config/config.h"

/*
 * Add `commit`, `commit_parents`, `uncommitted_changes` and `config_in_repository`, if the config
 * is in a repository. For a config that is {0}, the working folder counts. Where git cannot tell,
 * add only the commit that the CI names.
 */
void origin_note(json_t *document, const struct config *config);

#endif
