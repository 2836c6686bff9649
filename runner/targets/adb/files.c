/* Files on a phone. Each set lies in a folder named by its hash, which appears only when whole. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "base/sha256.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define INCOMING PHONE_FOLDER "/incoming"

/* Allows for a link as slow as 1 MB a second. */
enum { NS_FOR_EACH_BYTE = 1000 };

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

static bool transfer(struct phone *phone, const char *verb, const char *from, const char *to,
                     int64_t size, struct error *error)
{
    struct adb_call call = {.extra_ns = MAX(size, 0) * NS_FOR_EACH_BYTE};
    bool copied =
        adb_command(&phone->link, (const char *const[]){verb, from, to, NULL}, &call, error);
    buffer_release(&call.output);
    return copied;
}

/* adb's word that a push succeeded is not taken: a short file is pushed again. */
static bool push_all(struct phone *phone, const struct delivered *set, struct error *error)
{
    struct buffer script = {0};
    buffer_add_text(&script, "cd " INCOMING " || exit\n");
    bool pushed = true;
    for (size_t i = 0; i < set->files.paths.count && pushed; i++) {
        const char *path = set->files.paths.items[i];
        char *name = name_there(&set->files, i), *there = path_join(INCOMING, name);
        progress_status("%s: pushing %s", phone->link.serial, name);
        pushed = transfer(phone, "push", path, there, size_of(path), error);
        script_add(&script, "[ \"$(stat -c %s %w)\" = ", "%s", there);
        buffer_printf(&script, "%lld ] || exit\n", (long long)size_of(path));
        free(there);
        free(name);
    }
    script_add(&script,
               "chmod -R 755 . && cd .. && mkdir -p files && chmod 755 . files && mv incoming %w",
               set->folder);
    struct adb_call call = {0};
    pushed = pushed && adb_script(&phone->link, script.data, &call, error) &&
             (call.status == 0 ||
              adb_fail(&phone->link, error, "a file arrived cut short, so the phone may be full"));
    buffer_release(&call.output);
    buffer_release(&script);
    return pushed;
}

static bool ensure_there(struct phone *phone, struct delivered *set, struct error *error)
{
    struct buffer script = {0}, answer = {0};
    script_add(&script,
               "[ -d %w ] && echo there || { rm -rf " INCOMING " && mkdir -p " INCOMING "; }",
               set->folder);
    set->is_there =
        set->is_there || (adb_do(&phone->link, "make a folder", script.data, &answer, error) &&
                          (strstr(buffer_text(&answer), "there") || push_all(phone, set, error)));
    buffer_release(&script);
    buffer_release(&answer);
    return set->is_there;
}

/* NULL on failure. */
static char *folder_for(const struct phone *phone, const struct delivery *files,
                        struct error *error)
{
    struct buffer identity = {0};
    json_t *names = json_object(); /* as a set */
    for (size_t i = 0; i < files->paths.count && !error->kind; i++) {
        struct sha256 digest = {0};
        char *name = name_there(files, i);
        if (json_has(names, name))
            fail_input(error, "two files would be called '%s' on the phone; rename one", name);
        else if (phone_check_binary(phone, files->paths.items[i], error) &&
                 sha256_of_file(files->paths.items[i], &digest, error))
            buffer_printf(&identity, "%s %s\n", digest.hex, name);
        json_object_set_new_nocheck(names, name, json_true());
        free(name);
    }
    char *folder = error->kind
                       ? NULL
                       : xprintf(PHONE_FOLDER "/files/%.20s",
                                 sha256_of((struct span){identity.data, identity.length}).hex);
    json_decref(names);
    buffer_release(&identity);
    return folder;
}

static struct delivered *set_for(struct phone *phone, const char *folder,
                                 const struct delivery *files)
{
    for (size_t i = 0; i < phone->delivered.count; i++) {
        if (strcmp(phone->delivered.items[i].folder, folder) == 0)
            return &phone->delivered.items[i];
    }
    struct delivered *set = vector_push(&phone->delivered);
    *set = (struct delivered){.folder = xstrdup(folder),
                              .files.needs_plain_names = files->needs_plain_names,
                              .files.keeps_layout = files->keeps_layout};
    for (size_t i = 0; i < files->paths.count; i++)
        strings_take(&set->files.paths, path_absolute(files->paths.items[i]));
    return set;
}

bool phone_deliver(struct phone *phone, const struct delivery *delivery, string_list *paths,
                   struct error *error)
{
    char *folder = folder_for(phone, delivery, error);
    bool delivered = folder && ensure_there(phone, set_for(phone, folder, delivery), error);
    for (size_t i = 0; delivered && i < delivery->paths.count; i++) {
        char *name = name_there(delivery, i);
        strings_take(paths, path_join(folder, name));
        free(name);
    }
    free(folder);
    return delivered;
}

bool phone_redeliver(struct phone *phone, struct error *error)
{
    for (size_t i = 0; i < phone->delivered.count; i++)
        phone->delivered.items[i].is_there = false;
    for (size_t i = 0; i < phone->delivered.count; i++) {
        if (!ensure_there(phone, &phone->delivered.items[i], error))
            return false;
    }
    return true;
}

bool phone_pull(struct phone *phone, const char *from, int64_t size, const char *to,
                struct error *error)
{
    char *whole = path_absolute(to), *partial = xprintf("%s.part", whole);
    bool pulled = transfer(phone, "pull", from, partial, size, error) &&
                  (size_of(partial) == size ||
                   adb_fail(&phone->link, error, "the trace arrived cut short")) &&
                  (rename(partial, to) == 0 || fail_to_write(to, errno, error));
    unlink(partial);
    free(partial);
    free(whole);
    return pulled;
}

/* It is moved aside first, so that it cannot be mistaken for the next launch's. */
bool phone_fetch(const struct device *device, const char *from, const char *to, struct error *error)
{
    struct phone *phone = phone_of(device);
    char *taken = xprintf("%s.taken", from);
    struct buffer script = {0};
    struct adb_call call = {0};
    script_add(&script, "mv %w %w && stat -c %s %w", from, taken, "%s", taken);
    bool fetched = adb_script(&phone->link, script.data, &call, error);
    struct span answer = {call.output.data, call.output.length};
    int64_t size;
    if (fetched && call.status == 0 && span_take_integer(&answer, &size))
        fetched = phone_pull(phone, taken, size, to, error);
    buffer_release(&call.output);
    buffer_release(&script);
    free(taken);
    return fetched;
}
