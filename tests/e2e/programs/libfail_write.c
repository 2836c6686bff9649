/* Preloaded, it fails one of the calls that change a disk, as a full one would. */
#include "fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define UNLESS_FULL(changes_disk, ...) \
    ((changes_disk) && fault_strikes(ENOSPC) ? -1 : syscall(__VA_ARGS__))

static bool is_file_being_written(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open64(const char *path, int flags, ...)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    va_list more;
    va_start(more, flags);
    int mode = creates ? va_arg(more, int) : 0;
    va_end(more);
    return (int)UNLESS_FULL(creates, SYS_openat, AT_FDCWD, path, flags, mode);
}

ssize_t write(int descriptor, const void *bytes, size_t length)
{
    return UNLESS_FULL(is_file_being_written(descriptor), SYS_write, descriptor, bytes, length);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset)
{
    return UNLESS_FULL(true, SYS_pwrite64, descriptor, bytes, length, offset);
}

int fdatasync(int descriptor)
{
    return (int)UNLESS_FULL(true, SYS_fdatasync, descriptor);
}

int close(int descriptor)
{
    bool was_written = is_file_being_written(descriptor);
    int outcome = (int)syscall(SYS_close, descriptor);
    return was_written && fault_strikes(ENOSPC) ? -1 : outcome;
}

int mkdir(const char *path, mode_t mode)
{
    return (int)UNLESS_FULL(access(path, F_OK) != 0, SYS_mkdirat, AT_FDCWD, path, mode);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return (int)UNLESS_FULL(true, SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return (int)UNLESS_FULL(true, SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
