#include "base/lock.h"

#include "base/file.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_for_lock(struct lock *lock, const char *path, struct error *error)
{
    /* NFS locks only what is open for writing, which a folder cannot be. */
    int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    *lock = (struct lock){descriptor >= 0, descriptor};
    return lock->is_held ||
           fail_system(error, "cannot open '%s': %s; check its permissions", path, strerror(errno));
}

static bool is_taken(const struct lock *lock)
{
    return flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool lock_folder(struct lock *lock, const char *folder, struct error *error)
{
    if (!open_for_lock(lock, folder, error))
        return false;
    if (!is_taken(lock))
        return true;
    lock_release(lock);
    return fail_input(
        error, "another perfgate is writing in '%s'; wait for it, or choose another --out", folder);
}

static bool is_at(const struct lock *lock, const char *path)
{
    struct stat held, there;
    return fstat(lock->descriptor, &held) == 0 && stat(path, &there) == 0 &&
           held.st_dev == there.st_dev && held.st_ino == there.st_ino;
}

bool lock_wait_for_file(struct lock *lock, const char *path, struct error *error)
{
    char *file = path_followed(path), *folder = path_parent(file);
    *lock = (struct lock){0};
    /* Until the file exists, its folder stands in. Whoever had the turn may have replaced it. */
    while (folder_create(folder, error) &&
           open_for_lock(lock, file_exists(file) ? file : folder, error)) {
        if (is_taken(lock)) {
            progress_status("waiting for another perfgate to finish with %s", path);
            flock(lock->descriptor, LOCK_EX);
        }
        if (is_at(lock, file_exists(file) ? file : folder))
            break;
        lock_release(lock);
    }
    free(file);
    free(folder);
    return lock->is_held;
}

void lock_release(struct lock *lock)
{
    if (lock->is_held)
        close(lock->descriptor);
    *lock = (struct lock){0};
}
