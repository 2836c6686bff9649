/* --filter, for a result from an earlier run. */
#ifndef PERFGATE_CLI_SAVED_RESULT_H
#define PERFGATE_CLI_SAVED_RESULT_H

#include "cli/command.h"
#include "records/result_file.h"

/* Drop the cases whose id does not match --filter, if that was given. The counts stay. */
bool saved_result_filter(struct result *result, const struct arguments *arguments,
                         struct error *error);

#endif
