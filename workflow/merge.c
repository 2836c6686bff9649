#include "workflow/merge.h"

#include "analyzers/gate/reference.h"
#include "analyzers/merge/shards.h"
#include "analyzers/overview/overview.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "workflow/run_baseline.h"
#include "workflow/run_start.h"

#include <malloc.h>
#include <stdlib.h>

/* Each that reads holds the text of a whole result. */
enum { READERS = 2, COPIERS = 4 };

struct reading {
    VECTOR(struct shard_run) runs; /* those that started */
    struct baseline *baseline;     /* that of all shards, or NULL */
};

/* Reports are work for the CPU, and copies for the disk, so they go side by side. */
struct writing {
    const struct merged_run *merged;
    struct out_folder *out;
    struct error errors[1 + COPIERS]; /* the first is that of the reports */
};

/* Each step runs on other threads, which cannot use what the last one freed. */
static void give_back_free_memory(void)
{
    malloc_trim(0);
}

static bool claim_out(const char *const *folders, size_t count, struct out_folder *out,
                      struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (folder_is_same(folders[i], out->path))
            return fail_input(error,
                              "--out would replace '%s', which is being merged; choose another",
                              folders[i]);
    }
    return out_folder_claim(out, error);
}

static bool open_runs(struct reading *reading, const char *const *folders, size_t count,
                      struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct shard_run *run = vector_push(&reading->runs);
        run->folder = folders[i];
        if (!shard_run_open(run, error))
            return false;
        if (!run->manifest.shard) {
            progress_note("'%s' has no run.json, so no shard started there", run->folder);
            reading->runs.count--;
        }
    }
    if (reading->runs.count == 0)
        fail_input(error,
                   "all shards are missing; give the --out folder of each 'perfgate run --shard'");
    return reading->runs.count > 0;
}

/* Compatible shards had the same one, so any whole copy will do. */
static bool restore_baseline(struct reading *reading, struct error *error)
{
    struct error first = {0};
    for (size_t i = 0; i < reading->runs.count && !reading->baseline; i++) {
        const struct shard_run *run = &reading->runs.items[i];
        reading->baseline = run_baseline_restore(run->folder, &run->manifest,
                                                 first.kind ? &(struct error){0} : &first);
    }
    if (!reading->baseline)
        *error = first;
    return !error->kind;
}

static void load_runs(void *context, size_t reader)
{
    struct reading *reading = context;
    for (size_t i = reader; i < reading->runs.count; i += READERS) {
        progress_status("reading %s", reading->runs.items[i].folder);
        shard_run_load(&reading->runs.items[i], reading->baseline);
    }
}

static void join_runs(struct reading *reading, struct merged_run *merged)
{
    struct shard_run *runs = reading->runs.items;
    merged->folders = xcalloc(runs->manifest.shard->count + 1, sizeof *merged->folders);
    for (size_t i = 0; i < reading->runs.count; i++)
        merged->folders[runs[i].manifest.shard->index] = runs[i].folder;
    parallel_for(READERS, load_runs, reading);
    give_back_free_memory();
    shards_join(runs, reading->runs.count, &merged->manifest, &merged->result);
    reference_name_unused(&merged->result, reading->baseline, &merged->manifest.config_cases);
    overview_finish(&merged->result);
}

bool merge_start(const char *const *folders, size_t count, struct out_folder *out,
                 struct merged_run *merged, struct error *error)
{
    struct reading reading = {0};
    bool is_one_run = claim_out(folders, count, out, error) &&
                      open_runs(&reading, folders, count, error) &&
                      shards_check_compatible(reading.runs.items, reading.runs.count, error) &&
                      restore_baseline(&reading, error);
    if (is_one_run)
        join_runs(&reading, merged);
    for (size_t i = 0; i < reading.runs.count; i++)
        shard_run_release(&reading.runs.items[i]);
    free(reading.runs.items);
    give_back_free_memory();
    bool started = is_one_run && run_start(out, &merged->manifest, reading.baseline, NULL,
                                           &(struct run_options){0}, error);
    run_baseline_free(reading.baseline);
    give_back_free_memory();
    return started;
}

static void copy_cases(const struct writing *writing, size_t copier, struct error *error)
{
    const struct merged_run *merged = writing->merged;
    for (size_t i = copier; i < merged->manifest.cases.count && !error->kind; i += COPIERS) {
        const char *shard = merged->folders[merged->result.cases.items[i].entry.shard],
                   *name = merged->manifest.cases.items[i].folder;
        if (!shard)
            continue;
        char *from = path_join(shard, name), *to = path_join(writing->out->path, name);
        progress_status("copying %s", from);
        folder_copy_files(from, to, error);
        free(from);
        free(to);
    }
}

static void write_part(void *context, size_t part)
{
    struct writing *writing = context;
    if (part == 0)
        out_folder_write(writing->out, &writing->merged->result, &writing->errors[part]);
    else
        copy_cases(writing, part - 1, &writing->errors[part]);
}

bool merge_write(const struct merged_run *merged, struct out_folder *out, struct error *error)
{
    struct writing writing = {.merged = merged, .out = out};
    parallel_for(COUNT_OF(writing.errors), write_part, &writing);
    for (size_t i = 0; i < COUNT_OF(writing.errors) && !error->kind; i++)
        *error = writing.errors[i];
    return !writing.errors[0].kind;
}

void merged_run_release(struct merged_run *merged)
{
    manifest_release(&merged->manifest);
    result_release(&merged->result);
    free(merged->folders);
}
