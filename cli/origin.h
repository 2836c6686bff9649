/* Which commit a run or a result is about. */
#ifndef PERFGATE_CLI_ORIGIN_H
#define PERFGATE_CLI_ORIGIN_H

#include "base/json.h"

/* Add `commit`, `commit_parents` and `uncommitted_changes`, if the folder is in a repository. */
void origin_note(json_t *document, const char *folder);

#endif
