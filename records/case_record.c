#include "records/case_record.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/sha256.h"
#include "records/declaration.h"
#include "records/document.h"
#include "records/run_folder.h"

#include <errno.h>
#include <stdlib.h>

static bool take_declared(void *record, json_t *object, struct error *error)
{
    const json_t *list = json_object_get(object, "declared_metrics");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct metric *metric = NULL;
        if (!declaration_take(json_array_get(list, i), NULL, &metric, error))
            return false;
        if (metric)
            *vector_push(&((struct case_record *)record)->declared) = metric;
    }
    json_object_del(object, "declared_metrics");
    return true;
}

static void add_declared(const void *record, json_t *object)
{
    const metric_list *declared = &((const struct case_record *)record)->declared;
    for (size_t i = 0; i < declared->count; i++)
        declaration_add(declared->items[i], true,
                        json_append_object(json_member_array(object, "declared_metrics")));
}

static void release_declared(void *record)
{
    free(((struct case_record *)record)->declared.items);
}

static const struct field fields[] = {
    {NESTED(case_record, entry, FIELD_INLINE, case_entry_record)},
    {FIELD(case_record, gates)},
    {FIELD(case_record, slices)},
    {NESTED(case_record, waivers, FIELD_LIST, waiver_record)},
    {FIELD(case_record, started_s)},
    {FIELD(case_record, false_alarms)},
    {FIELD(case_record, digest)},
    {FIELD(case_record, environment)},
    EACH_SIDE(case_record, workloads, FIELD_POINTER, workload_description_record),
    {FIELD(case_record, duration_ns)},
    {FIELD(case_record, files)},
    {0},
};
const struct record_type case_record_record = {RECORD(case_record, fields),
                                               .take_more = take_declared, .add_more = add_declared,
                                               .release_more = release_declared};

void case_record_release(struct case_record *record)
{
    record_release(&case_record_record, record);
}

static struct sha256 checksum_of(const json_t *record)
{
    json_t *rest = json_copy((json_t *)record);
    json_object_del(rest, "checksum");
    struct buffer text = {0};
    json_add_document(&text, rest);
    struct sha256 checksum = sha256_of(buffer_span(&text));
    buffer_release(&text);
    json_decref(rest);
    return checksum;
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
        if (case_folder_is_evidence(entry->d_name) && file_exists(path) &&
            sha256_of_file(path, &checksum, error))
            json_object_set_new(files, entry->d_name, json_string(checksum.hex));
        free(path);
    }
    closedir(listing);
    return !error->kind;
}

bool case_record_seal(const char *folder, struct case_record *record, struct error *error)
{
    if (!record->files && !list_files(folder, record->files = json_object(), error))
        return false;
    json_t *object = record_to_json(&case_record_record, record);
    json_object_set_new(object, "checksum", json_string(checksum_of(object).hex));
    char *path = path_join(folder, CASE_FILE);
    bool written = json_write_file(path, object, error);
    free(path);
    json_decref(object);
    return written;
}

static void fail_changed(const char *path, struct error *error)
{
    fail_system(error, "'%s' %s; restore it, or measure the case again with --resume", path,
                path_is_vacant(path) ? "is gone" : "has changed since perfgate wrote it");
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

bool case_record_read(const char *folder, const char *id, struct case_record *record,
                      struct error *error)
{
    char *path = path_join(folder, CASE_FILE);
    bool read = file_exists(path) ? record_read_file(&case_record_record, path, record, error)
                                  : fail_input(error, "'%s' was not measured; run it again", id);
    free(path);
    return read;
}

bool case_record_open(const char *folder, struct case_record *record, struct error *error)
{
    char *path = path_join(folder, CASE_FILE);
    json_t *object = NULL;
    if (path_is_vacant(path))
        fail_system(error, "not measured: the run was interrupted before this case finished");
    else
        object = json_read_file(path, error);
    bool is_whole =
        !json_has(object, "checksum") || json_text_is(object, "checksum", checksum_of(object).hex);
    json_object_del(object, "checksum");
    if (object &&
        !(is_whole && record_take(&case_record_record, object, record, &(struct error){0}) &&
          (record->workloads[SIDE_NEW] || record->entry.error)))
        fail_changed(path, error);
    else
        check_files(folder, record->files, error);
    free(path);
    json_decref(object);
    return !error->kind;
}
