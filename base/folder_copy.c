#include "base/folder_copy.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_file(const char *from, const char *to, const char *name, struct error *error)
{
    char *source = path_join(from, name), *copy = path_join(to, name);
    struct span content;
    bool copied = file_map(source, &content, error) && file_write(copy, content, error);
    file_unmap(&content);
    free(source);
    free(copy);
    return copied;
}

static bool is_regular(int folder, const struct dirent *entry)
{
    struct stat status;
    return entry->d_type == DT_REG ||
           (entry->d_type == DT_UNKNOWN &&
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode));
}

bool folder_copy_files(const char *from, const char *to, struct error *error)
{
    int source = open(from, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = source >= 0 ? fdopendir(source) : NULL;
    if (!listing)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
               fail_input(error, "cannot read '%s': %s; check its permissions", from,
                          strerror(errno));
    int copy =
        mkdir(to, 0777) == 0 || errno == EEXIST ? open(to, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    bool copied =
        copy >= 0 || fail_system(error, "cannot create the folder '%s': %s; check the free space",
                                 to, strerror(errno));
    for (const struct dirent *entry; copied && (entry = readdir(listing));)
        copied = !is_regular(source, entry) ||
                 linkat(source, entry->d_name, copy, entry->d_name, 0) == 0 ||
                 copy_file(from, to, entry->d_name, error);
    if (copy >= 0)
        close(copy);
    closedir(listing);
    return copied;
}

bool folder_is_same(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
