/* Tells programs and their sources from data, for workloads that may load anything near them. */
#ifndef PERFGATE_RUNNER_SOURCES_CODE_FILES_H
#define PERFGATE_RUNNER_SOURCES_CODE_FILES_H

#include "base/strings.h"

#include <stdbool.h>

/* By its suffix: a script, a source or a library. */
bool code_has_suffix(const char *path);

/* That, or a file that may be executed. */
bool code_is_file(const char *path);

/* Whether the folder holds installed packages, as a Python environment does. */
bool code_is_environment(const char *folder);

/*
 * Append the code under a folder, in a fixed order, but for hidden folders, environments and run
 * folders. False if there are too many files to look at.
 */
bool code_list(const char *folder, string_list *paths);

/* The same for files of any kind. */
bool code_list_with_data(const char *folder, string_list *paths);

/* Whether it is a file of code, or a folder in which code_list() finds any. */
bool code_is_in(const char *path);

#endif
