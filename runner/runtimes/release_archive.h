/* The shared libraries in a release of llama.cpp, which is a .zip or a .tar.gz. */
#ifndef PERFGATE_RUNNER_RUNTIMES_RELEASE_ARCHIVE_H
#define PERFGATE_RUNNER_RUNTIMES_RELEASE_ARCHIVE_H

#include "base/error.h"

/* By its first bytes. */
bool release_archive_is_one(const char *path);

/*
 * Members and the ends of links go by their last names alone, so that nothing leads out of the
 * folder. A sign of another kind of build leaves an empty file. No message names the archive.
 */
bool release_archive_unpack(const char *path, const char *folder, struct error *error);

#endif
