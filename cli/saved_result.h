/* A result from an earlier run, perhaps on another machine or in a stranger's job. */
#ifndef PERFGATE_CLI_SAVED_RESULT_H
#define PERFGATE_CLI_SAVED_RESULT_H

#include "base/json.h"

/* From a run folder or a result.json. NULL on failure. */
json_t *saved_result_read(const char *given, struct error *error);

/* Rid every string in it of control characters, and of this machine's secrets. */
void saved_result_make_printable(json_t *result);

#endif
