#include "analyzers/merge/shards.h"

#include "analyzers/cases/measured.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"

#include <stdlib.h>

size_t shard_run_index(const struct shard_run *run)
{
    return (size_t)json_integer_value(json_at(run->manifest, "shard.index"));
}

static bool is_consistent(const struct shard_run *run)
{
    const json_t *shard = json_object_get(run->manifest, "shard"),
                 *shares = json_object_get(shard, "shares"),
                 *own = json_array_get(shares, shard_run_index(run) - 1);
    size_t cases = json_array_size(json_object_get(run->manifest, "cases"));
    return own && json_number(shard, "count") == (double)json_array_size(shares) &&
           json_number(own, "cases") == (double)cases &&
           json_array_size(json_object_get(shard, "positions")) == cases;
}

bool shard_run_open(struct shard_run *run, struct error *error)
{
    if (file_exists(run->folder))
        return fail_input(error, "'%s' is a file; give each shard's run folder", run->folder);
    char *path = path_join(run->folder, "run.json");
    run->manifest = file_exists(path) ? run_folder_read_manifest(run->folder, error) : NULL;
    if (run->manifest && !json_has(run->manifest, "shard"))
        fail_input(error, "'%s' holds a whole run, not a shard; leave it out", run->folder);
    else if (run->manifest && !is_consistent(run))
        fail_input(error, "%s does not list the cases of its shard; restore the file", path);
    /* Where version 1 of the run folder has it. */
    if (run->manifest && !json_has(run->manifest, "commit"))
        json_copy_member(run->manifest, json_object_get(run->manifest, "shard"), "commit");
    free(path);
    return !error->kind;
}

/* NULL unless the result is this very run's. */
static json_t *saved_cases(const struct shard_run *run)
{
    static const char *const verdicts[] = {"pass", "inconclusive", "error", "fail"};
    char *path = path_join(run->folder, "result.json");
    json_t *result = json_read_file(path, &(struct error){0}),
           *cases = json_object_get(result, "cases");
    const json_t *entries = json_object_get(run->manifest, "cases");
    bool fits = json_number(result, "format_version") == RESULT_FORMAT_VERSION &&
                json_text_is(result, "run_id", json_text(run->manifest, "run_id")) &&
                json_array_size(cases) == json_array_size(entries);
    for (size_t i = 0; fits && i < json_array_size(cases); i++) {
        const json_t *saved = json_array_get(cases, i);
        bool is_judged = false;
        for (size_t j = 0; j < COUNT_OF(verdicts); j++)
            is_judged |= json_text_is(saved, "verdict", verdicts[j]);
        fits = is_judged && json_text_is(saved, "id", json_text(json_array_get(entries, i), "id"));
    }
    cases = fits ? json_incref(cases) : NULL;
    json_decref(result);
    free(path);
    return cases;
}

static json_t *judged_cases(const struct shard_run *run, const json_t *baseline)
{
    json_t *cases = json_array();
    const json_t *entries = json_object_get(run->manifest, "cases");
    for (size_t i = 0; i < json_array_size(entries); i++)
        json_array_append_new(
            cases, run_folder_judge_case(run->folder, json_array_get(entries, i), baseline, NULL));
    return cases;
}

void shard_run_load(struct shard_run *run, const json_t *baseline)
{
    run->cases = saved_cases(run);
    if (!run->cases)
        run->cases = judged_cases(run, baseline);
    size_t i;
    json_t *result_case;
    json_array_foreach (run->cases, i, result_case) {
        json_set_whole(result_case, "shard", (double)shard_run_index(run));
        if (json_has(result_case, "error"))
            json_set_format(result_case, "error", "shard %zu/%.0f: %s", shard_run_index(run),
                            json_number_value(json_at(run->manifest, "shard.count")),
                            json_text(result_case, "error"));
    }
}

void shard_run_release(struct shard_run *run)
{
    json_decref(run->manifest);
    json_decref(run->cases);
}
