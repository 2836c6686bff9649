/* What `run` and `calibrate` share. */
#ifndef PERFGATE_CLI_RUN_H
#define PERFGATE_CLI_RUN_H

#include "cli/command.h"
#include "workflow/run.h"

/* run_plan() with the command line's options. A command with no --baseline flag uses none. */
bool run_as_asked(const struct arguments *arguments, const struct plan *plan,
                  struct out_folder *out, struct finished_run *run, struct error *error);

#endif
