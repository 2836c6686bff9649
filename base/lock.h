/*
 * Keeps perfgates out of each other's way. A lock makes no file, and ends with its process. Where
 * the file system has no locks, every lock is granted.
 */
#ifndef PERFGATE_BASE_LOCK_H
#define PERFGATE_BASE_LOCK_H

#include "base/error.h"

/* {0} is not held, and may be released. */
struct lock {
    bool is_held;
    int descriptor;
};

/* Fails at once if another process holds the folder, which must exist. */
bool lock_folder(struct lock *lock, const char *folder, struct error *error);

/*
 * Wait for the turn to read a file and then replace it once. Links are followed. The file need
 * not exist; its folder is created.
 */
bool lock_wait_for_file(struct lock *lock, const char *path, struct error *error);

void lock_release(struct lock *lock);

#endif
