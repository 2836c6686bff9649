#include "analyzers/gate/reference.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/merge/shards.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "cli/history.h"
#include "cli/manifest.h"
#include "cli/out_folder.h"
#include "cli/run_baseline.h"
#include "reports/report.h"

#include <stdlib.h>

/* Each holds a whole result's text while it reads. */
enum { MOST_WORKERS = 4 };

struct merger {
    VECTOR(struct shard_run) runs; /* those that started */
    json_t *baseline;              /* that of all shards, or NULL */
    struct out_folder out;
};

/* Reports are work for the CPU, and copies for the disk, so they go side by side. */
struct writing {
    struct merger *merger;
    const json_t *result;
    struct error errors[2]; /* of the reports, and of the copies */
};

static bool claim_out(struct merger *merger, const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->words.count; i++) {
        if (folder_is_same(arguments->words.items[i], merger->out.path))
            return fail_input(error,
                              "--out would replace '%s', which is being merged; choose another",
                              arguments->words.items[i]);
    }
    return out_folder_claim(&merger->out, error);
}

static bool open_runs(struct merger *merger, const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->words.count; i++) {
        struct shard_run run = {.folder = arguments->words.items[i]};
        bool opened = shard_run_open(&run, error);
        if (run.manifest)
            *vector_push(&merger->runs) = run;
        else if (opened)
            progress_note("'%s' has no run.json, so no shard started there", run.folder);
        if (!opened)
            return false;
    }
    return merger->runs.count > 0 ||
           fail_input(error,
                      "all shards are missing; give the --out of each 'perfgate run --shard'");
}

/* Shards that are kin had the same one, so any whole copy will do. */
static bool restore_baseline(struct merger *merger, struct error *error)
{
    struct error first = {0};
    for (size_t i = 0; i < merger->runs.count && !merger->baseline; i++) {
        const struct shard_run *run = &merger->runs.items[i];
        merger->baseline = run_baseline_restore(run->folder, run->manifest,
                                                first.kind ? &(struct error){0} : &first);
    }
    if (!merger->baseline)
        *error = first;
    return !error->kind;
}

/* Where they are lost, the page only has fewer pictures. */
static void restore_views(const struct shard_run *run)
{
    json_t *result = json_pack("{s:O}", "cases", run->cases);
    json_copy_member(result, run->manifest, "run_id");
    reports_restore_views(run->folder, result, &(struct error){0});
    json_decref(result);
}

static void load_runs(void *context, size_t worker)
{
    struct merger *merger = context;
    for (size_t i = worker; i < merger->runs.count; i += MOST_WORKERS) {
        progress_status("reading %s", merger->runs.items[i].folder);
        shard_run_load(&merger->runs.items[i], merger->baseline);
        restore_views(&merger->runs.items[i]);
    }
}

static void copy_cases(void *context, size_t worker)
{
    struct merger *merger = context;
    for (size_t i = worker; i < merger->runs.count; i += MOST_WORKERS) {
        struct shard_run *run = &merger->runs.items[i];
        const json_t *entries = json_object_get(run->manifest, "cases");
        for (size_t j = 0; j < json_array_size(entries) && !run->error.kind; j++) {
            const char *name = json_text(json_array_get(entries, j), "folder");
            char *from = path_join(run->folder, name), *to = path_join(merger->out.path, name);
            progress_status("copying %s", from);
            folder_copy_files(from, to, &run->error);
            free(from);
            free(to);
        }
    }
}

static bool for_all_runs(struct merger *merger, void (*work)(void *, size_t), struct error *error)
{
    parallel_for(MIN(merger->runs.count, MOST_WORKERS), work, merger);
    for (size_t i = 0; i < merger->runs.count && !error->kind; i++)
        *error = merger->runs.items[i].error;
    return !error->kind;
}

static void write_part(void *context, size_t part)
{
    struct writing *writing = context;
    if (part == 0)
        out_folder_write(&writing->merger->out, writing->result, &writing->errors[part]);
    else
        for_all_runs(writing->merger, copy_cases, &writing->errors[part]);
}

static enum exit_status write_merged(struct merger *merger, const struct arguments *arguments,
                                     struct error *error)
{
    struct joined_shards joined = shards_join(merger->runs.items, merger->runs.count);
    struct writing writing = {.merger = merger, .result = joined.result};
    enum exit_status status = EXIT_NOT_MEASURED;
    reference_name_unused(joined.result, merger->baseline, joined.manifest);
    result_finish(joined.result);
    history_add_trends(arguments, joined.result);
    if (manifest_start(&merger->out, joined.manifest, merger->baseline, NULL, error)) {
        parallel_for(COUNT_OF(writing.errors), write_part, &writing);
        *error = writing.errors[writing.errors[0].kind ? 0 : 1];
        status = print_result(joined.result, writing.errors[0].kind ? NULL : merger->out.path,
                              arguments_flag(arguments, "json"));
    }
    json_decref(joined.manifest);
    json_decref(joined.result);
    return status;
}

static enum exit_status merge(const struct arguments *arguments, struct error *error)
{
    struct merger merger = {.out = {.arguments = arguments,
                                    .path = arguments_flag(arguments, "out"),
                                    .holds_a_run = true}};
    enum exit_status status = EXIT_BAD_INPUT;
    if (!merger.out.path)
        fail_input(error, "the merged run needs a folder; give --out DIR");
    else if (claim_out(&merger, arguments, error) && open_runs(&merger, arguments, error) &&
             shards_check_compatible(merger.runs.items, merger.runs.count, error) &&
             restore_baseline(&merger, error) && for_all_runs(&merger, load_runs, error))
        status = write_merged(&merger, arguments, error);
    for (size_t i = 0; i < merger.runs.count; i++)
        shard_run_release(&merger.runs.items[i]);
    free(merger.runs.items);
    json_decref(merger.baseline);
    out_folder_release(&merger.out);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .usage = "DIR... --out DIR [OPTIONS]",
    .summary = "Join the run folders of a plan's shards into one run, with one verdict.",
    .example = "shards/* --out night",
    .needs = "the run folders of the shards",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "The merged run folder; an earlier merge there is replaced."},
            HISTORY_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = merge,
};
