#include "base/new_file.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Without privileges, a nameless file can be given a name only through this folder. */
#define OWN_DESCRIPTORS "/proc/self/fd"

bool fail_to_write(const char *path, int cause, struct error *error)
{
    return fail_system(error, "cannot write '%s': %s; check the folder and the free space", path,
                       strerror(cause));
}

bool new_file_open(struct new_file *file, const char *path, struct error *error)
{
    *file = (struct new_file){
        .path = path, .beside = xprintf("%s.%d.tmp", path, (int)getpid()), .descriptor = -1};
    char *folder = path_parent(path);
    if (folder_exists(OWN_DESCRIPTORS))
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    if (file->descriptor < 0) {
        file->descriptor = open(file->beside, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        file->is_named = file->descriptor >= 0;
    }
    return file->descriptor >= 0 || fail_to_write(path, errno, error);
}

static bool give_name(struct new_file *file)
{
    char nameless[64];
    snprintf(nameless, sizeof nameless, OWN_DESCRIPTORS "/%d", file->descriptor);
    /* In a container, an earlier process may have had the same number. */
    unlink(file->beside);
    return linkat(AT_FDCWD, nameless, AT_FDCWD, file->beside, AT_SYMLINK_FOLLOW) == 0;
}

/* A network file system may tell of a full disk only at the close. */
static bool close_and_rename(struct new_file *file)
{
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0 && rename(file->beside, file->path) == 0;
}

bool new_file_keep(struct new_file *file, struct error *error)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    memory_defer_exit();
    bool kept = (file->is_named || give_name(file)) && close_and_rename(file);
    int cause = errno;
    if (!kept)
        unlink(file->beside);
    file->is_named = false;
    memory_allow_exit();
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return kept || fail_to_write(file->path, cause, error);
}

void new_file_release(struct new_file *file)
{
    if (file->beside && file->descriptor >= 0)
        close(file->descriptor);
    if (file->beside && file->is_named)
        unlink(file->beside);
    free(file->beside);
    *file = (struct new_file){0};
}
