/*
 * .perfgate.json names the command that wrote a folder with no run.json, since the reports are the
 * same whoever wrote them.
 */
#ifndef PERFGATE_RECORDS_FOLDER_OWNER_H
#define PERFGATE_RECORDS_FOLDER_OWNER_H

#include "base/error.h"

#define OWNER_FILE ".perfgate.json"

/* NULL if the file is not there, or names none. The caller frees it. */
char *folder_owner_read(const char *folder);
bool folder_owner_write(const char *folder, const char *command, struct error *error);

#endif
