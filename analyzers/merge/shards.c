#include "analyzers/merge/shards.h"

#include "analyzers/cases/measured.h"
#include "base/file.h"
#include "records/result_file.h"
#include "records/run_folder.h"

#include <stdlib.h>

static bool is_consistent(const struct manifest *manifest)
{
    const struct shard_split *shard = manifest->shard;
    return shard->count == shard->shares.count && shard->index >= 1 &&
           shard->index <= shard->count &&
           shard->shares.items[shard->index - 1].cases == manifest->cases.count &&
           shard->positions.count == manifest->cases.count;
}

bool shard_run_open(struct shard_run *run, struct error *error)
{
    if (file_exists(run->folder))
        return fail_input(error, "'%s' is a file; give each shard's run folder", run->folder);
    char *path = path_join(run->folder, MANIFEST_FILE);
    struct manifest *manifest = &run->manifest;
    if (file_exists(path) && manifest_read(run->folder, manifest, error)) {
        if (!manifest->shard)
            fail_input(error, "'%s' holds a whole run, not a shard; leave it out", run->folder);
        else if (!is_consistent(manifest))
            fail_input(error, "%s does not list the cases of its shard; restore the file", path);
        /* A released run folder has it only there. */
        else if (!manifest->run.commit)
            set_text(&manifest->run.commit, manifest->shard->commit);
    }
    free(path);
    return !error->kind;
}

static bool is_result_of(const struct result *result, const struct manifest *manifest)
{
    bool fits = same_text(result->run.run_id, manifest->run.run_id) &&
                result->cases.count == manifest->cases.count;
    for (size_t i = 0; fits && i < result->cases.count; i++)
        fits = same_text(result->cases.items[i].entry.id, manifest->cases.items[i].id);
    return fits;
}

static bool take_saved_cases(struct shard_run *run)
{
    struct result saved = {0};
    bool fits = result_read_shard(run->folder, &saved, &(struct error){0}) &&
                is_result_of(&saved, &run->manifest);
    if (fits) {
        /* Where they are lost, the page only has fewer pictures. */
        result_read_views(run->folder, &saved, &(struct error){0});
        run->cases = saved.cases;
        saved.cases = (case_list){0};
    }
    result_release(&saved);
    return fits;
}

static void judge_cases(struct shard_run *run, const struct baseline *baseline)
{
    string_list config_ids = manifest_config_ids(&run->manifest);
    const struct measured_run measured = {
        .folder = run->folder, .baseline = baseline, .config_ids = &config_ids};
    for (size_t i = 0; i < run->manifest.cases.count; i++)
        *vector_push(&run->cases) = measured_judge(&measured, &run->manifest.cases.items[i]);
    strings_release(&config_ids);
}

void shard_run_load(struct shard_run *run, const struct baseline *baseline)
{
    if (!take_saved_cases(run))
        judge_cases(run, baseline);
    const struct shard_split *shard = run->manifest.shard;
    for (size_t i = 0; i < run->cases.count; i++) {
        struct case_entry *entry = &run->cases.items[i].entry;
        entry->shard = shard->index;
        if (entry->error) {
            set_format(&entry->error, "shard %zu/%zu: %s", shard->index, shard->count,
                       entry->error);
            run->cases.items[i].saved = (struct saved_text){0};
        }
    }
}

void shard_run_release(struct shard_run *run)
{
    manifest_release(&run->manifest);
    records_release(&case_result_record, &run->cases);
}
