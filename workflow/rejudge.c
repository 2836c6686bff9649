#include "workflow/rejudge.h"

#include "analyzers/cases/measured.h"
#include "analyzers/gate/reference.h"
#include "analyzers/gate/waivers.h"
#include "analyzers/overview/overview.h"
#include "base/progress.h"
#include "workflow/run_baseline.h"

#include <time.h>

static void take_origin(struct result *result, const struct manifest *manifest)
{
    struct result started = manifest_start_result(manifest);
    record_copy(&run_origin_record, &started.run, &result->run);
    set_text(&result->shard, started.shard);
    result_release(&started);
}

static void judge_cases(struct result *result, const struct manifest *manifest,
                        struct measured_run run)
{
    string_list config_ids = manifest_config_ids(manifest);
    run.config_ids = &config_ids;
    for (size_t i = 0; i < manifest->cases.count; i++) {
        const struct case_entry *entry = &manifest->cases.items[i];
        progress_status("[%zu/%zu] %s", i + 1, manifest->cases.count, or_empty(entry->title));
        *vector_push(&result->cases) = measured_judge(&run, entry);
    }
    reference_name_unused(result, run.baseline, &config_ids);
    strings_release(&config_ids);
}

bool rejudge_run_folder(struct result *result, const char *folder, const struct baseline *baseline,
                        const json_t *gates, struct error *error)
{
    struct manifest manifest = {0};
    struct baseline *kept = NULL;
    if (manifest_read(folder, &manifest, error) && !baseline)
        baseline = kept = run_baseline_restore(folder, &manifest, error);
    if (!error->kind && !result->run.run_id)
        take_origin(result, &manifest);
    if (!error->kind)
        judge_cases(result, &manifest,
                    (struct measured_run){.folder = folder, .baseline = baseline, .gates = gates});
    run_baseline_free(kept);
    manifest_release(&manifest);
    return !error->kind;
}

void rejudge_finish(struct result *result, const struct config *config)
{
    waiver_list waivers = {0};
    waivers_from_config(json_object_get(config->root, "waivers"), &waivers);
    for (size_t i = 0; i < result->cases.count; i++)
        waivers_apply(&result->cases.items[i], &waivers, time(NULL));
    records_release(&waiver_record, &waivers);
    overview_finish(result);
}
