#include "workflow/run.h"

#include "base/interrupt.h"
#include "base/json_path.h"
#include "base/sha256.h"
#include "records/run_folder.h"
#include "runner/runner.h"
#include "workflow/measure.h"
#include "workflow/origin.h"
#include "workflow/repeat.h"
#include "workflow/run_baseline.h"
#include "workflow/run_start.h"

#include <ctype.h>
#include <stdlib.h>

/* Readable, safe on any file system, and unique through the hash. */
static void set_folder(struct case_entry *entry, const char *id)
{
    enum { LONGEST_STEM = 80 };
    char *stem = xstrndup(id, LONGEST_STEM);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    set_format(&entry->folder, CASES_FOLDER "/%s-%.8s", stem, sha256_of(span_of(id)).hex);
    free(stem);
}

static void describe_shard(struct manifest *manifest, const struct plan *plan)
{
    manifest->shard = record_duplicate(&shard_split_record, plan->split);
    char *baseline = path_from_text(manifest->run.baseline);
    struct sha256 digest;
    if (manifest->shard && *baseline && sha256_of_file(baseline, &digest, &(struct error){0}))
        set_format(&manifest->shard->baseline_sha256, "%.16s", digest.hex);
    free(baseline);
}

static void describe_plan(struct manifest *manifest, const struct plan *plan,
                          const struct run_options *options)
{
    struct run_origin *run = &manifest->run;
    origin_stamp(run);
    set_path(&run->config, plan->config->source);
    origin_note(run, plan->config);
    set_text(&run->filter, options->filter);
    if (!options->ignores_baseline)
        run_baseline_name(run, options->baseline, plan->config);
    run->fail_on_inconclusive = tristate_of(config_fails_on_inconclusive(plan->config));
    describe_shard(manifest, plan);
    for (size_t i = 0; i < json_array_size(plan->config_ids); i++)
        strings_add(&manifest->config_cases, json_text_at(plan->config_ids, i));
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct case_entry entry = runner_describe_case(&plan->cases.items[i]);
        set_folder(&entry, plan->cases.items[i].id);
        repeat_set(&entry, plan->cases.items[i].id, options);
        *vector_push(&manifest->cases) = entry;
    }
}

bool run_plan(const struct plan *plan, const struct run_options *options, struct out_folder *out,
              struct finished_run *run, struct error *error)
{
    struct baseline *baseline = options->ignores_baseline
                                    ? NULL
                                    : run_baseline_read(options->baseline, plan->config, error);
    describe_plan(&run->manifest, plan, options);
    interrupt_catch_signals();
    bool started = !error->kind && run_start(out, &run->manifest, baseline, plan, options, error);
    if (started && plan->cases.count > 0)
        run->result = measure_plan(plan, out->path, &run->manifest, baseline, options->resumes);
    run_baseline_free(baseline);
    return started;
}

void finished_run_release(struct finished_run *run)
{
    manifest_release(&run->manifest);
    result_release(&run->result);
}
