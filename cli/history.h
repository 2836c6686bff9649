/* The actions of `perfgate history`. The words after the action's name are its own. */
#ifndef PERFGATE_CLI_HISTORY_H
#define PERFGATE_CLI_HISTORY_H

#include "cli/command.h"
#include "records/history/history.h"
#include "records/result.h"

enum { HISTORY_USUAL_WAIT_S = 60 };

/* The history that --db and --max-wait describe. NULL on failure. */
struct history *history_open_given(const struct arguments *arguments, enum history_access access,
                                   struct error *error);

/* history_write.c */
void history_action_add(const struct arguments *arguments, struct error *error);
void history_action_import(const struct arguments *arguments, struct error *error);
void history_action_remove(const struct arguments *arguments, struct error *error);

/* history_read.c */
void history_action_trends(const struct arguments *arguments, struct error *error);
void history_action_export(const struct arguments *arguments, struct error *error);
void history_action_list(const struct arguments *arguments, struct error *error);

/* clang-format off */
#define HISTORY_FLAG {"history", "FILE", "Add trends from this 'perfgate history' database to the report. The file is only read."}
/* clang-format on */

/* For the commands that have that flag. A history that cannot be read costs only the trends. */
void history_add_trends(const struct arguments *arguments, struct result *result);

#endif
