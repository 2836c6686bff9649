/* Copies the files of a folder, by hard links where the file system allows. */
#ifndef PERFGATE_BASE_FOLDER_COPY_H
#define PERFGATE_BASE_FOLDER_COPY_H

#include "base/error.h"

/*
 * The parent of `to` must exist. Only regular files are taken, and no link is followed. Where
 * `from` is no folder, nothing happens.
 */
bool folder_copy_files(const char *from, const char *to, struct error *error);

/* Whether both paths exist and lead to one place. */
bool folder_is_same(const char *one, const char *other);

#endif
