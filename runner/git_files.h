/*
 * Files as a commit has them, Git LFS included, copied into the cache. The checkout is untouched.
 */
#ifndef PERFGATE_RUNNER_GIT_FILES_H
#define PERFGATE_RUNNER_GIT_FILES_H

#include "base/json.h"

/*
 * The copy of the file at an absolute `path` in the repository that holds `folder`, under its own
 * name. The caller frees it. NULL with no error means that the file was added after that commit.
 */
char *git_file_fetch(const char *folder, const char *commit, const char *path, struct error *error);

/*
 * A runtime looks for weights beside their model: change an array of copies to links in one folder.
 */
bool git_files_gather(json_t *copies, struct error *error);

#endif
