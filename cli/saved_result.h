/* A result from an earlier run, perhaps on another machine or in a stranger's job. */
#ifndef PERFGATE_CLI_SAVED_RESULT_H
#define PERFGATE_CLI_SAVED_RESULT_H

#include "cli/command.h"

/* From a run folder or a result.json. NULL on failure. */
json_t *saved_result_read(const char *given, struct error *error);

/* Drop the cases whose id does not match --filter, if that was given. The counts stay. */
bool saved_result_filter(json_t *result, const struct arguments *arguments, struct error *error);

/* Rid every string in it of control characters, and of this machine's secrets. */
void saved_result_make_printable(json_t *result);

#endif
