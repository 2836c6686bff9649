/* Preloaded, it leaves of /proc what gVisor has: no peak, no kinds of memory, no schedstat. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int without_details(int status)
{
    char text[8192] = "", *rest = text;
    int copy = memfd_create("status", MFD_CLOEXEC);
    if (read(status, text, sizeof text - 1) > 0) {
        for (const char *line; (line = strsep(&rest, "\n"));) {
            if (strncmp(line, "VmHWM", 5) != 0 && strncmp(line, "Rss", 3) != 0)
                dprintf(copy, "%s\n", line);
        }
    }
    close(status);
    lseek(copy, 0, SEEK_SET);
    return copy;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open64(const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(more, int) : 0;
    va_end(more);
    const char *name = strncmp(path, "/proc/", 6) == 0 ? strrchr(path, '/') + 1 : "";
    if (strcmp(name, "schedstat") == 0 || strcmp(name, "clear_refs") == 0 ||
        strcmp(name, "smaps_rollup") == 0) {
        errno = ENOENT;
        return -1;
    }
    int descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    return descriptor >= 0 && strcmp(name, "status") == 0 ? without_details(descriptor)
                                                          : descriptor;
}
