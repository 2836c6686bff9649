/* The command line that runs one case again. */
#ifndef PERFGATE_WORKFLOW_REPEAT_H
#define PERFGATE_WORKFLOW_REPEAT_H

#include "records/manifest.h"
#include "workflow/run_options.h"

/* Set the entry's `repeat`: printable text for a POSIX shell, whatever the bytes of its words. */
void repeat_set(struct case_entry *entry, const char *id, const struct run_options *options);

/* Append the command that writes a model's run as a config. `out` is NULL for the default. */
void repeat_add_init(struct buffer *line, const struct run_options *options, const char *out);

#endif
