/*
 * A file that appears whole or not at all. Where the file system allows, it has no name while it
 * is written, so that even a killed process leaves nothing behind. Links are followed, and a file
 * that is replaced hands on its mode. A stream (see path_is_stream()) is written as it is.
 */
#ifndef PERFGATE_BASE_NEW_FILE_H
#define PERFGATE_BASE_NEW_FILE_H

#include "base/error.h"

#include <sys/stat.h>

/* {0} is one that is not open, and may be released. */
struct new_file {
    const char *path; /* borrowed */
    char *target;     /* where the path leads */
    char *beside;     /* NULL for a stream */
    bool is_named;
    int descriptor; /* write here, and leave it open */
};

/* Release it even on failure. */
bool new_file_open(struct new_file *file, const char *path, struct error *error);

/* Give it the mode, and if possible the owner, of a regular file that it succeeds. */
void new_file_take_mode(const struct new_file *file, const struct stat *old);

/* Put it in the place of the file at its path. */
bool new_file_keep(struct new_file *file, struct error *error);

/* Discards it, unless it was kept. */
void new_file_release(struct new_file *file);

/* `cause` is a value of errno. Returns false. */
bool fail_to_write(const char *path, int cause, struct error *error);
const char *advice_on_write(int cause); /* the end of that message */

#endif
