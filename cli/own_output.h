/* From a command line to the files and folders that the command may write. */
#ifndef PERFGATE_CLI_OWN_OUTPUT_H
#define PERFGATE_CLI_OWN_OUTPUT_H

#include "cli/command.h"
#include "workflow/out_folder.h"
#include "workflow/replaceable.h"

/* replaceable_check(), with all that the command line names as something to read. */
bool own_output_check(const struct arguments *arguments, const char *path, enum output_kind kind,
                      struct error *error);

/* With its `command`, `inputs` and `path`, which may be NULL. End with out_folder_release(). */
struct out_folder own_output_folder(const struct arguments *arguments, const char *path);

/* The end of a command that judges: write the reports, print, and give the exit status. */
enum exit_status own_output_conclude(const struct arguments *arguments, struct out_folder *out,
                                     const struct result *result, struct error *error);

#endif
