/*
 * A file that appears whole or not at all. Where the file system allows, it has no name while it
 * is written, so that even a killed process leaves nothing behind.
 */
#ifndef PERFGATE_BASE_NEW_FILE_H
#define PERFGATE_BASE_NEW_FILE_H

#include "base/error.h"

/* {0} is one that is not open, and may be released. */
struct new_file {
    const char *path; /* borrowed */
    char *beside;
    bool is_named;
    int descriptor; /* write here, and leave it open */
};

/* Release it even on failure. */
bool new_file_open(struct new_file *file, const char *path, struct error *error);

/* Put it in the place of whatever is at its path. */
bool new_file_keep(struct new_file *file, struct error *error);

/* Discards it, unless it was kept. */
void new_file_release(struct new_file *file);

/* `cause` is a value of errno. Returns false. */
bool fail_to_write(const char *path, int cause, struct error *error);

#endif
