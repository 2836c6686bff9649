#include "cli/measure.h"

#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/measured.h"
#include "analyzers/cases/review.h"
#include "analyzers/gate/reference.h"
#include "analyzers/gate/verdict.h"
#include "base/buffer.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/manifest.h"
#include "records/case_files.h"
#include "runner/case_digest.h"
#include "runner/runner.h"

#include <stdlib.h>
#include <time.h>

struct measurement {
    const struct plan *plan;
    const char *folder;
    const json_t *entries, *baseline;
    bool resumes;
    /* For each entry; one worker touches each. As text, a case takes a tenth of the memory. */
    char **judged;
    string_list serials; /* a worker for each */
};

static void measure_case(const struct measurement *all, size_t index, const char *case_folder,
                         struct error *error)
{
    const struct plan_case *planned = &all->plan->cases.items[index];
    char *label = xprintf("[%zu/%zu] %s", index + 1, all->plan->cases.count, planned->title);
    const struct case_readers readers = {review_trace, graph_artifact_write,
                                         run_folder_wants_launches, all->baseline};
    runner_measure_case(all->plan, planned, (struct case_place){case_folder, label, readers},
                        error);
    free(label);
}

/* A device is claimed only once it has a case to measure. */
static void work_on_case(const struct measurement *all, size_t index, struct device **claimed)
{
    const struct plan_case *planned = &all->plan->cases.items[index];
    const json_t *entry = json_array_get(all->entries, index);
    char *case_folder = path_join(all->folder, json_text(entry, "folder"));
    json_t *judged = all->resumes && case_is_done(planned, case_folder)
                         ? run_folder_judge_case(all->folder, entry, all->baseline, NULL)
                         : NULL;
    bool is_kept = judged && !json_has(judged, "error");
    struct error unwritten = {0};
    if (!is_kept) {
        json_decref(judged);
        manifest_remove_case(case_folder);
    }
    if (!is_kept && !interrupted()) {
        runner_use_device(claimed, planned->device);
        measure_case(all, index, case_folder, &unwritten);
    }
    free(case_folder);
    if (!is_kept)
        judged = run_folder_judge_case(all->folder, entry, all->baseline, NULL);
    if (unwritten.kind)
        verdict_error(judged, unwritten.message);
    if (!interrupted())
        progress_note("[%zu/%zu] %s: %s (%s)", index + 1, all->plan->cases.count,
                      json_text(judged, "title"), json_text(judged, "verdict"),
                      is_kept ? "kept" : format_duration(json_number(judged, "duration_ns")).text);
    all->judged[index] = json_dumps(judged, JSON_COMPACT);
    json_decref(judged);
}

static void work_on_serial(const struct measurement *all, const char *serial)
{
    struct device *claimed = NULL;
    for (size_t i = 0; i < all->plan->cases.count; i++) {
        if (strcmp(all->plan->cases.items[i].device->serial, serial) == 0)
            work_on_case(all, i, &claimed);
    }
    runner_use_device(&claimed, NULL);
}

static void work_on_phone(void *context, size_t index)
{
    const struct measurement *all = context;
    work_on_serial(all, all->serials.items[index]);
}

static void list_serials(struct measurement *all)
{
    json_t *seen = json_object();
    for (size_t i = 0; i < all->plan->devices.count; i++) {
        const char *serial = all->plan->devices.items[i].serial;
        if (*serial && !json_has(seen, serial))
            strings_add(&all->serials, serial);
        json_object_set_new_nocheck(seen, serial, json_true());
    }
    json_decref(seen);
}

/* A case that is kept is judged by today's waivers, now and whenever its folder is read again. */
static void renew_waivers(const struct measurement *all, const json_t *entry)
{
    char *case_folder = path_join(all->folder, json_text(entry, "folder"));
    json_t *record = case_files_open(case_folder, &(struct error){0});
    const json_t *root = all->plan->config->root;
    if (record && (json_has(record, "waivers") || json_has(root, "waivers"))) {
        json_object_del(record, "waivers");
        json_copy_member(record, root, "waivers");
        json_set_whole(record, "started_s", (double)time(NULL));
        if (!case_files_seal(case_folder, record, &(struct error){0}))
            manifest_remove_case(case_folder);
    }
    json_decref(record);
    free(case_folder);
}

json_t *measure_plan(const struct plan *plan, const char *folder, const json_t *manifest,
                     const json_t *baseline, bool resumes)
{
    struct measurement all = {plan, folder, json_object_get(manifest, "cases"), baseline, resumes,
                              NULL, {0}};
    all.judged = xcalloc(json_array_size(all.entries), sizeof *all.judged);
    for (size_t i = 0; resumes && i < json_array_size(all.entries); i++)
        renew_waivers(&all, json_array_get(all.entries, i));
    list_serials(&all);
    /* Driving phones is work for the host, which would disturb its own timings. */
    work_on_serial(&all, "");
    parallel_for(all.serials.count, work_on_phone, &all);
    if (interrupted())
        progress_note("interrupted: reporting the cases that finished; --resume does the rest");

    json_t *result = run_folder_start_result(manifest);
    for (size_t i = 0; i < json_array_size(all.entries); i++) {
        json_t *judged = all.judged[i] ? json_loads(all.judged[i], JSON_ALLOW_NUL, NULL) : NULL;
        free(all.judged[i]);
        if (!judged)
            judged = run_folder_judge_case(folder, json_array_get(all.entries, i), baseline, NULL);
        json_array_append_new(json_object_get(result, "cases"), judged);
    }
    reference_name_unused(result, baseline, manifest);
    result_finish(result);
    strings_release(&all.serials);
    free(all.judged);
    return result;
}
