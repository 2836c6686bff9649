/* The command line that runs one case again. */
#ifndef PERFGATE_CLI_REPEAT_H
#define PERFGATE_CLI_REPEAT_H

#include "cli/command.h"

/* Set the entry's `repeat`: printable text for a POSIX shell, whatever the bytes of its words. */
void repeat_set(json_t *entry, const char *id, const struct arguments *arguments);

#endif
