#include "base/file.h"

#include "base/environment.h"
#include "base/memory.h"
#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_NAME "%s/perfgate-XXXXXX"

static bool cannot_read(const char *path, int cause, struct error *error)
{
    return fail_input(error, "cannot read '%s': %s; %s", path, strerror(cause),
                      cause == ENOMEM ? "allow perfgate more memory (see 'ulimit -v')"
                                      : "check the path and its permissions");
}

bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    buffer_set_length(content, 0);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_read(path, errno, error);

    struct stat status;
    bool too_large = fstat(descriptor, &status) == 0 && (uint64_t)status.st_size > limit &&
                     S_ISREG(status.st_mode);
    ssize_t count = 1;
    /* A pipe has no size to ask for. */
    while (!too_large && (count > 0 || (count < 0 && errno == EINTR))) {
        size_t wanted = MIN(MAX(content->length, 4 * KIB), MIB);
        count = read(descriptor, buffer_reserve(content, wanted), wanted);
        buffer_set_length(content, content->length + (size_t)MAX(count, 0));
        too_large = content->length > limit;
    }
    int cause = errno;
    close(descriptor);

    if (too_large)
        return fail_input(error,
                          "'%s' is larger than the limit of %zu KiB for such a file; "
                          "check that it is the right one",
                          path, limit / KIB);
    return count == 0 || cannot_read(path, cause, error);
}

bool file_write_all(int descriptor, struct span content)
{
    while (content.length > 0) {
        ssize_t count = write(descriptor, content.data, content.length);
        if (count < 0 && errno != EINTR)
            return false;
        span_skip(&content, (size_t)MAX(count, 0));
    }
    return true;
}

bool file_write(const char *path, struct span content, struct error *error)
{
    return file_write_after(path, NULL, content, error);
}

bool file_write_after(const char *path, const struct stat *old, struct span content,
                      struct error *error)
{
    struct new_file file;
    bool opened = new_file_open(&file, path, error);
    if (opened && old)
        new_file_take_mode(&file, old);
    bool written =
        opened && (file_write_all(file.descriptor, content) || fail_to_write(path, errno, error)) &&
        new_file_keep(&file, error);
    new_file_release(&file);
    return written;
}

bool file_remove(const char *path, struct error *error)
{
    if (!file_exists(path) || path_is_stream(path))
        return true;
    char *target = path_followed(path);
    bool removed = unlink(target) == 0 ||
                   fail_system(error, "cannot remove '%s': %s; check its folder's permissions",
                               path, strerror(errno));
    free(target);
    return removed;
}

static bool map_descriptor(int descriptor, struct span *content)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return false;
    }
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    *content = (struct span){data, (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, struct span *content, struct error *error)
{
    *content = (struct span){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return cannot_read(path, errno, error);
    bool mapped = map_descriptor(descriptor, content) || cannot_read(path, errno, error);
    close(descriptor);
    return mapped;
}

void file_unmap(struct span *content)
{
    if (content->data)
        munmap((void *)content->data, content->length);
    *content = (struct span){0};
}

int file_open_temporary(void)
{
    char *path = xprintf(TEMPORARY_NAME, env_or("TMPDIR", "/tmp"));
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return descriptor;
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_has_file(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    bool is_there = file_exists(path);
    free(path);
    return is_there;
}

bool path_is_vacant(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

int path_standard_stream(const char *path)
{
    struct stat there, stream;
    if (stat(path, &there) != 0)
        return -1;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == there.st_dev &&
            stream.st_ino == there.st_ino)
            return descriptor;
    }
    return -1;
}

bool path_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
           (!S_ISREG(status.st_mode) || path_standard_stream(path) >= 0);
}

bool folder_create(const char *path, struct error *error)
{
    char *partial = xprintf("%s/", path);
    bool created = true;
    for (char *slash = strchr(partial + 1, '/'); slash && created; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = mkdir(partial, 0777) == 0 ? 0 : errno;
        created = cause == 0 || folder_exists(partial);
        if (!created)
            fail_system(error, "cannot create the folder '%s': %s; choose another place", partial,
                        cause == EEXIST ? "a file is in the way" : strerror(cause));
        *slash = '/';
    }
    free(partial);
    return created;
}

char *folder_create_temporary(struct error *error)
{
    char *path = xprintf(TEMPORARY_NAME, env_or("TMPDIR", "/tmp"));
    if (mkdtemp(path))
        return path;
    fail_system(error, "cannot make a folder like '%s': %s; set TMPDIR to another place", path,
                strerror(errno));
    free(path);
    return NULL;
}

DIR *folder_open(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        stop_if_memory_ran_out();
    return listing;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

char *path_join(const char *folder, const char *name)
{
    while (name[0] == '.' && name[1] == '/' && name[2] != '/')
        name += 2;
    if (name[0] == '/' || strcmp(folder, ".") == 0)
        return xstrdup(name);
    return xprintf("%s%s%s", folder, span_ends_with(span_of(folder), "/") ? "" : "/", name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_absolute(const char *path)
{
    char *here = getcwd(NULL, 0);
    if (!here)
        stop_if_memory_ran_out();
    if (here && strcmp(path, ".") == 0)
        return here;
    char *absolute = path_join(here ? here : ".", path);
    free(here);
    return absolute;
}

char *path_resolved(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        stop_if_memory_ran_out();
    return resolved;
}

char *path_followed(const char *path)
{
    enum { MOST_LINKS = 40 };
    char *followed = xstrdup(path), target[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(followed, target, PATH_MAX - 1)) > 0;
         i++) {
        target[length] = '\0';
        char *folder = path_parent(followed);
        free(followed);
        followed = path_join(folder, target);
        free(folder);
    }
    return followed;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_within(const char *folder, const char *path)
{
    struct span rest = span_of(path);
    return span_take(&rest, folder) && span_take(&rest, "/") && *rest.data && *rest.data != '/'
               ? rest.data
               : path;
}

const char *path_from_here(const char *path)
{
    char here[PATH_MAX];
    return getcwd(here, sizeof here) ? path_within(here, path) : path;
}

static char *real_parent(const char *path)
{
    char *parent = path_parent(path), *real = path_resolved(parent);
    if (!real)
        real = path_absolute(parent);
    free(parent);
    return real;
}

char *path_between(const char *start, const char *path)
{
    char *from = real_parent(start), *to = real_parent(path);
    struct span here = span_of(from), there = span_of(to), step, other;
    for (struct span a = here, b = there; span_take_field(&a, '/', &step) &&
                                          span_take_field(&b, '/', &other) &&
                                          span_equals(step, other);) {
        here = a;
        there = b;
    }
    struct buffer way = {0};
    while (span_take_field(&here, '/', &step))
        buffer_add_text(&way, "../");
    buffer_printf(&way, "%.*s%s%s", SPAN_ARGS(there), there.length ? "/" : "", path_name(path));
    free(from);
    free(to);
    return buffer_detach(&way);
}
