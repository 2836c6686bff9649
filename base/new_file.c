#include "base/new_file.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Without privileges, a nameless file can be given a name only through this folder. */
#define OWN_DESCRIPTORS "/proc/self/fd"

const char *advice_on_write(int cause)
{
    if (cause == EFBIG)
        return "raise the limit that 'ulimit -f' shows";
    return cause == EPIPE ? "the program reading it left before the end"
                          : "check the folder and the free space";
}

bool fail_to_write(const char *path, int cause, struct error *error)
{
    return fail_system(error, "cannot write '%s': %s; %s", path, strerror(cause),
                       advice_on_write(cause));
}

/* Opened anew, a file behind standard output would be written from its start. */
static int open_stream(const char *path)
{
    int standard = path_standard_stream(path);
    return standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                         : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

static void open_beside(struct new_file *file)
{
    static atomic_uint serial;
    struct stat old;
    bool replaces = stat(file->path, &old) == 0;
    if (!replaces && errno == ELOOP)
        return;
    char *folder = path_parent(file->target);
    /* Not made from the file's name, which may be as long as a name can be. */
    file->beside = xprintf("%s/.perfgate-%d-%u.tmp", folder, (int)getpid(), serial++);
    mode_t mode = replaces ? 0600 : 0666;
    if (folder_exists(OWN_DESCRIPTORS))
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (file->descriptor < 0) {
        file->descriptor = open(file->beside, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
        file->is_named = file->descriptor >= 0;
    }
    if (file->descriptor >= 0 && replaces)
        new_file_take_mode(file, &old);
    free(folder);
}

bool new_file_open(struct new_file *file, const char *path, struct error *error)
{
    *file = (struct new_file){.path = path, .target = path_followed(path), .descriptor = -1};
    if (path_is_stream(path))
        file->descriptor = open_stream(path);
    else
        open_beside(file);
    return file->descriptor >= 0 || fail_to_write(path, errno, error);
}

void new_file_take_mode(const struct new_file *file, const struct stat *old)
{
    if (!file->beside || !S_ISREG(old->st_mode))
        return;
    /* Only root may give a file away, and some file systems have no owners or modes at all. */
    if (fchown(file->descriptor, old->st_uid, old->st_gid) != 0)
        (void)!fchown(file->descriptor, (uid_t)-1, old->st_gid);
    fchmod(file->descriptor, old->st_mode & 0777);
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
    return close(descriptor) == 0 && rename(file->beside, file->target) == 0;
}

bool new_file_keep(struct new_file *file, struct error *error)
{
    if (!file->beside)
        return true;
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
    if (file->target && file->descriptor >= 0)
        close(file->descriptor);
    if (file->beside && file->is_named)
        unlink(file->beside);
    free(file->target);
    free(file->beside);
    *file = (struct new_file){0};
}
