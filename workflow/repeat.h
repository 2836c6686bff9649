/* The command line that runs one case again. */
#ifndef PERFGATE_WORKFLOW_REPEAT_H
#define PERFGATE_WORKFLOW_REPEAT_H

#include "records/manifest.h"
#include "workflow/run_options.h"

/* Set the entry's `repeat`: printable text for a POSIX shell, whatever the bytes of its words. */
void repeat_set(struct case_entry *entry, const char *id, const struct run_options *options);

#endif
