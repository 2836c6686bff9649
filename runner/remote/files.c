/* Files on a device. Each set lies in a folder named by its hash, which appears only when whole. */
#include "runner/remote/remote.h"

#include "base/file.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes a file's size $5. Small builds of busybox have no stat, and their wc reads the file. */
#define SET_SIZE "set -f -- $(ls -ln %w)"

static char *name_there(const struct delivery *files, size_t index)
{
    const char *path = files->paths.items[index];
    char *folder = path_parent(files->paths.items[files->paths.count - 1]);
    const char *below = path_within(folder, path);
    char *name = xstrdup(
        files->keeps_layout && below != path && !strstr(below, "../") ? below : path_name(path));
    free(folder);
    for (char *at = name; files->needs_plain_names && *at; at++)
        *at = isalnum((unsigned char)*at) || strchr("._-", *at) ? *at : '_';
    return name;
}

static int64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

/* Lines that exit unless each file of the set has its size in the current folder. */
static void add_size_checks(struct buffer *script, const struct delivered *set)
{
    buffer_add_text(
        script, "has() { size=$1; set -f -- $(ls -ln \"./$2\"); [ \"$5\" = $size ] || exit; }\n");
    for (size_t i = 0; i < set->files.paths.count; i++) {
        char *name = name_there(&set->files, i);
        buffer_printf(script, "has %lld ", (long long)size_of(set->files.paths.items[i]));
        script_add(script, "%w\n", name);
        free(name);
    }
}

bool remote_fail_as_cut(struct remote *remote, struct error *error)
{
    return link_fail(&remote->link, error, "a file arrived cut short, so the %s may be full",
                     remote->kind->noun);
}

/* The link's word that a push succeeded is not taken: a short file is pushed again. */
static bool push_all(struct remote *remote, const struct delivered *set, struct error *error)
{
    struct buffer script = {0};
    script_add(&script, "cd %w && mkdir -p incoming && cd incoming || exit\n", remote->folder);
    add_size_checks(&script, set);
    script_add(&script,
               "chmod -R 755 . && cd .. && mkdir -p files && chmod 755 files && mv incoming %w",
               set->folder);
    bool pushed = true;
    for (size_t i = 0; i < set->files.paths.count && pushed; i++) {
        const char *path = set->files.paths.items[i];
        char *name = name_there(&set->files, i),
             *there = xprintf("%s/incoming/%s", remote->folder, name);
        progress_status("%s: pushing %s", remote->link.serial, name);
        pushed = remote->kind->push(remote, path, there, size_of(path),
                                    i + 1 == set->files.paths.count ? script.data : NULL, error);
        free(there);
        free(name);
    }
    remote->knows_all_files &= pushed;
    buffer_release(&script);
    return pushed;
}

/* A loss of power can cut files that were whole. What is not whole is cleared away. */
static bool look_for(struct remote *remote, struct delivered *set, struct error *error)
{
    struct buffer checks = {0};
    struct link_call call = {0};
    add_size_checks(&checks, set);
    bool answered =
        link_script(&remote->link, &call, error,
                    "(cd %w || exit\n%s) 2>/dev/null || { rm -rf %w %w/incoming; false; }",
                    set->folder, checks.data, set->folder, remote->folder);
    set->is_there = answered && call.status == 0;
    buffer_release(&checks);
    buffer_release(&call.output);
    return answered;
}

static bool ensure_there(struct remote *remote, struct delivered *set, struct error *error)
{
    if (!set->is_there && !remote->knows_all_files && !look_for(remote, set, error))
        return false;
    set->is_there = set->is_there || push_all(remote, set, error);
    return set->is_there;
}

/* NULL on failure. */
static char *folder_for(const struct remote *remote, const struct delivery *files,
                        struct error *error)
{
    struct buffer identity = {0};
    string_list names = {0};
    for (size_t i = 0; i < files->paths.count && !error->kind; i++) {
        struct sha256 digest = {0};
        char *name = name_there(files, i);
        if (strings_contain(&names, name))
            fail_input(error, "two files would be called '%s' on the %s; rename one", name,
                       remote->kind->noun);
        else if ((!remote->kind->check_file ||
                  remote->kind->check_file(remote, files->paths.items[i], error)) &&
                 sha256_of_file(files->paths.items[i], &digest, error))
            buffer_printf(&identity, "%s %s\n", digest.hex, name);
        strings_take(&names, name);
    }
    char *folder = error->kind ? NULL
                               : xprintf("%s/files/%.20s", remote->folder,
                                         sha256_of(buffer_span(&identity)).hex);
    strings_release(&names);
    buffer_release(&identity);
    return folder;
}

static struct delivered *set_for(struct remote *remote, const char *folder,
                                 const struct delivery *files)
{
    for (size_t i = 0; i < remote->delivered.count; i++) {
        if (strcmp(remote->delivered.items[i].folder, folder) == 0)
            return &remote->delivered.items[i];
    }
    struct delivered *set = vector_push(&remote->delivered);
    *set = (struct delivered){.folder = xstrdup(folder),
                              .files.needs_plain_names = files->needs_plain_names,
                              .files.keeps_layout = files->keeps_layout};
    for (size_t i = 0; i < files->paths.count; i++)
        strings_take(&set->files.paths, path_absolute(files->paths.items[i]));
    return set;
}

static bool deliver(struct remote *remote, const struct delivery *delivery, string_list *paths,
                    struct error *error)
{
    char *folder = folder_for(remote, delivery, error);
    bool delivered = folder && ensure_there(remote, set_for(remote, folder, delivery), error);
    for (size_t i = 0; delivered && i < delivery->paths.count; i++) {
        char *name = name_there(delivery, i);
        strings_take(paths, path_join(folder, name));
        free(name);
    }
    free(folder);
    return delivered;
}

bool remote_deliver(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error)
{
    return deliver(remote_of(device), delivery, paths, error);
}

bool remote_deliver_probe(struct remote *remote, char *path, struct error *error)
{
    struct delivery delivery = {0};
    string_list paths = {0};
    strings_take(&delivery.paths, path);
    bool delivered = path && deliver(remote, &delivery, &paths, error);
    if (paths.count > 0)
        set_text(&remote->probe, paths.items[0]);
    strings_release(&delivery.paths);
    strings_release(&paths);
    return delivered;
}

bool remote_redeliver(struct remote *remote, struct error *error)
{
    for (size_t i = 0; i < remote->delivered.count; i++) {
        if (!ensure_there(remote, &remote->delivered.items[i], error))
            return false;
    }
    return true;
}

bool remote_pull(struct remote *remote, const char *from, int64_t size, const char *to,
                 struct error *error)
{
    char *whole = path_absolute(to), *partial = xprintf("%s.part", whole);
    bool pulled = remote->kind->pull(remote, from, partial, size, error) &&
                  (size_of(partial) == size ||
                   link_fail(&remote->link, error, "the trace or profile arrived cut short")) &&
                  (rename(partial, to) == 0 || fail_to_write(to, errno, error));
    unlink(partial);
    free(partial);
    free(whole);
    return pulled;
}

/* It is moved aside first, so that it cannot be mistaken for the next launch's. */
bool remote_fetch(const struct device *device, const char *from, const char *to,
                  struct error *error)
{
    struct remote *remote = remote_of(device);
    char *taken = xprintf("%s.taken", from);
    struct link_call call = {0};
    bool fetched = link_script(&remote->link, &call, error, "mv %w %w && " SET_SIZE " && echo $5",
                               from, taken, taken);
    struct span answer = buffer_span(&call.output);
    int64_t size;
    if (fetched && call.status == 0 && span_take_integer(&answer, &size))
        fetched = remote_pull(remote, taken, size, to, error);
    buffer_release(&call.output);
    free(taken);
    return fetched;
}

/* Without sha256sum, a hash of its checksum still tells when it has changed. */
bool remote_hash_file(const struct device *device, const char *path, struct sha256 *digest,
                      struct error *error)
{
    enum { DIGITS = sizeof digest->hex - 1 };
    struct buffer output = {0};
    bool hashed = link_do(&remote_of(device)->link, "read the file", &output, error,
                          "exec <%w && { sha256sum 2>/dev/null || cksum; }", path);
    *digest = sha256_of(buffer_span(&output));
    if (strspn(buffer_text(&output), "0123456789abcdef") == DIGITS)
        memcpy(digest->hex, output.data, DIGITS);
    buffer_release(&output);
    return hashed;
}
