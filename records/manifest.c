#include "records/manifest.h"

#include "base/file.h"
#include "records/run_folder.h"

#include <stdlib.h>

static const struct field share_fields[] = {
    {FIELD(shard_share, cases), .presence = ALWAYS},
    {FIELD(shard_share, phones)},
    {FIELD(shard_share, index)},
    {FIELD(shard_share, run_id)},
    {FIELD(shard_share, started)},
    {0},
};
const struct record_type shard_share_record = {RECORD(shard_share, share_fields)};

static const struct field split_fields[] = {
    {FIELD(shard_split, index), .presence = ALWAYS},
    {FIELD(shard_split, count), .presence = ALWAYS},
    {FIELD(shard_split, plan)},
    {FIELD(shard_split, deal)},
    {NESTED(shard_split, shares, FIELD_LIST, shard_share_record), .presence = ALWAYS},
    {FIELD(shard_split, positions), .presence = ALWAYS},
    {FIELD(shard_split, batch)},
    {FIELD(shard_split, commit)},
    {FIELD(shard_split, perfgate_version)},
    {FIELD(shard_split, baseline_sha256)},
    {0},
};
const struct record_type shard_split_record = {RECORD(shard_split, split_fields)};

static const struct field manifest_fields[] = {
    {NESTED(manifest, run, FIELD_INLINE, run_origin_record)},
    {FIELD(manifest, command)},
    {FIELD(manifest, baseline_kept)},
    {FIELD(manifest, baseline_missing)},
    {NESTED(manifest, shard, FIELD_POINTER, shard_split_record)},
    {FIELD(manifest, config_cases)},
    {NESTED(manifest, cases, FIELD_LIST, case_entry_record), .presence = ALWAYS},
    {NESTED(manifest, other_cases, FIELD_LIST, case_entry_record)},
    {0},
};
static const struct record_type manifest_record = {RECORD(manifest, manifest_fields)};
const struct document_type manifest_document = {&manifest_record, "run", 1, "cases"};

bool case_entry_has_folder(const struct case_entry *entry)
{
    struct span name = span_of(or_empty(entry->folder));
    return span_take(&name, CASES_FOLDER "/") && name.length > 0 && *name.data != '.' &&
           !span_contains(name, "/");
}

static bool check_cases(const struct manifest *manifest, struct error *error)
{
    for (size_t i = 0; i < manifest->cases.count; i++) {
        if (!case_entry_has_folder(&manifest->cases.items[i]))
            return fail_input(error, "case %zu has no folder under cases/; restore the file",
                              i + 1);
    }
    return manifest->cases.count > 0 || manifest->shard ||
           fail_input(error, "it lists no cases; restore the file");
}

bool manifest_read(const char *folder, struct manifest *manifest, struct error *error)
{
    char *path = path_join(folder, MANIFEST_FILE);
    bool read = (file_exists(path) || fail_input(error,
                                                 "'%s' has no run.json, so it is not a run folder; "
                                                 "give the --out of a 'perfgate run'",
                                                 folder)) &&
                document_read(&manifest_document, path, manifest, error) &&
                (check_cases(manifest, error) || error_add_place(error, "%s", path));
    free(path);
    return read;
}

bool manifest_write(const char *folder, const struct manifest *manifest, struct error *error)
{
    char *path = path_join(folder, MANIFEST_FILE);
    bool written = document_write(&manifest_document, path, manifest, error);
    free(path);
    return written;
}

void manifest_release(struct manifest *manifest)
{
    record_release(&manifest_record, manifest);
}

string_list manifest_config_ids(const struct manifest *manifest)
{
    string_list ids = {0};
    for (size_t i = 0; i < manifest->cases.count; i++)
        strings_add(&ids, or_empty(manifest->cases.items[i].id));
    for (size_t i = 0; i < manifest->config_cases.count; i++)
        strings_add(&ids, manifest->config_cases.items[i]);
    return ids;
}

struct result manifest_start_result(const struct manifest *manifest)
{
    struct result result = result_new();
    record_copy(&run_origin_record, &manifest->run, &result.run);
    if (manifest->shard)
        set_format(&result.shard, "%zu/%zu", manifest->shard->index, manifest->shard->count);
    return result;
}
