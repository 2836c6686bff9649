/* A result from an earlier run, as a command line names and filters it. */
#ifndef PERFGATE_CLI_SAVED_RESULT_H
#define PERFGATE_CLI_SAVED_RESULT_H

#include "cli/command.h"
#include "records/result_file.h"

/* Fails for a model or a bisection's folder, which would otherwise be called a damaged result. */
bool saved_result_check_path(const char *path, struct error *error);

/* Drop the cases whose id does not match --filter, if that was given. The counts stay. */
bool saved_result_filter(struct result *result, const struct arguments *arguments,
                         struct error *error);

#endif
