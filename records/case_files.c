#include "records/case_files.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/sha256.h"

#include <errno.h>
#include <stdlib.h>

#define RECORD_NAME "case.json"

bool case_files_wanted_trace(const json_t *workload)
{
    return !json_has(workload, "untraced_because") ||
           span_starts_with(span_of(json_text(workload, "untraced_because")), TRACED_LAUNCH_FAILED);
}

static struct sha256 checksum_of(const json_t *record)
{
    json_t *rest = json_copy((json_t *)record);
    json_object_del(rest, "checksum");
    struct buffer text = {0};
    json_add_document(&text, rest);
    struct sha256 checksum = sha256_of((struct span){text.data, text.length});
    buffer_release(&text);
    json_decref(rest);
    return checksum;
}

/* Any other file is the user's. */
static bool is_evidence(struct span name)
{
    return span_is(name, "samples.json") || span_starts_with(name, "new.") ||
           span_starts_with(name, "old.");
}

static bool list_files(const char *folder, json_t *files, struct error *error)
{
    DIR *listing = folder_open(folder);
    if (!listing)
        return fail_system(error, "cannot list '%s': %s", folder, strerror(errno));
    while (!error->kind) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno)
            fail_system(error, "cannot list '%s': %s", folder, strerror(errno));
        if (!entry)
            break;
        char *path = path_join(folder, entry->d_name);
        struct sha256 checksum;
        if (is_evidence(span_of(entry->d_name)) && file_exists(path) &&
            sha256_of_file(path, &checksum, error))
            json_object_set_new(files, entry->d_name, json_string(checksum.hex));
        free(path);
    }
    closedir(listing);
    return !error->kind;
}

bool case_files_seal(const char *folder, json_t *record, struct error *error)
{
    if (!json_has(record, "files") &&
        !list_files(folder, json_member_object(record, "files"), error))
        return false;
    json_object_set_new(record, "checksum", json_string(checksum_of(record).hex));
    char *path = path_join(folder, RECORD_NAME);
    bool written = json_write_file(path, record, error);
    free(path);
    return written;
}

static void fail_changed(const char *path, struct error *error)
{
    fail_system(error, "'%s' %s; restore it, or measure the case again with --resume", path,
                path_is_vacant(path) ? "is gone" : "is not as it was written");
}

static void check_files(const char *folder, json_t *files, struct error *error)
{
    const char *name;
    json_t *written;
    json_object_foreach (files, name, written) {
        char *path = path_join(folder, path_name(name));
        struct sha256 checksum;
        if (!file_exists(path) || !sha256_of_file(path, &checksum, &(struct error){0}) ||
            !json_text_is(files, name, checksum.hex))
            fail_changed(path, error);
        free(path);
    }
}

json_t *case_files_open(const char *folder, struct error *error)
{
    char *path = path_join(folder, RECORD_NAME);
    json_t *record = NULL;
    if (path_is_vacant(path))
        fail_system(error, "not measured: the run was interrupted before this case finished");
    else
        record = json_read_file(path, error);
    if ((record && !json_has(record, "new") && !json_has(record, "error")) ||
        (json_has(record, "checksum") &&
         !json_text_is(record, "checksum", checksum_of(record).hex)))
        fail_changed(path, error);
    else
        check_files(folder, json_object_get(record, "files"), error);
    free(path);
    if (!error->kind)
        return record;
    json_decref(record);
    return NULL;
}
