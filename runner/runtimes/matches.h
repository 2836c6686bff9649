/* Finds files by a pattern, below a folder whose own name is no pattern. */
#ifndef PERFGATE_RUNNER_RUNTIMES_MATCHES_H
#define PERFGATE_RUNNER_RUNTIMES_MATCHES_H

#include "base/strings.h"

/* Append the paths in order of name. Links that lead nowhere are left out. */
void matches_list(const char *folder, const char *pattern, string_list *paths);

/* Whether the last part of any of the paths is that name. */
bool matches_have_name(const string_list *paths, const char *name);

#endif
