#include "workflow/measure.h"

#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/measured.h"
#include "analyzers/cases/operator_times.h"
#include "analyzers/cases/review.h"
#include "analyzers/gate/reference.h"
#include "analyzers/models/gguf.h"
#include "analyzers/overview/overview.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "runner/case_digest.h"
#include "runner/runner.h"
#include "workflow/baseline_side.h"
#include "workflow/earlier_cases.h"

#include <stdlib.h>
#include <time.h>

#define WORTH_A_FORECAST_NS (10.0 * NS_PER_S)

struct measurement {
    const struct plan *plan;
    struct measured_run run;
    const struct case_entry *entries;
    struct case_result *judged; /* for each entry; one worker touches each */
    bool resumes;
    string_list serials; /* a worker for each */
};

static void measure_case(const struct measurement *all, size_t index,
                         const struct plan_case *planned, const char *case_folder,
                         struct error *error)
{
    char *label = planned->part.label
                      ? xstrdup(planned->part.label)
                      : xprintf("[%zu/%zu] %s", index + 1, all->plan->cases.count, planned->title);
    const struct case_readers readers = {review_trace,        graph_artifact_write,
                                         operator_times_keep, measured_has_check,
                                         all->run.baseline,   gguf_check};
    runner_measure_case(all->plan, planned, (struct case_place){case_folder, label, readers},
                        error);
    progress_step(label, "judging");
    free(label);
}

/* Judge what the folder holds, if that need not be measured again. */
static bool keep_case(const struct measurement *all, size_t index, const char *case_folder)
{
    if (!all->resumes || !case_is_done(&all->plan->cases.items[index], case_folder))
        return false;
    all->judged[index] = measured_judge(&all->run, &all->entries[index]);
    if (!all->judged[index].entry.error)
        return true;
    record_release(&case_result_record, &all->judged[index]);
    return false;
}

/* Of one device's cases. */
struct pace {
    size_t measured, left;
    int64_t measured_ns;
};

static void note_verdict(const struct measurement *all, size_t index, bool is_kept,
                         const struct pace *pace)
{
    const struct case_result *judged = &all->judged[index];
    double rest_ns =
        (double)pace->measured_ns / (double)MAX(pace->measured, 1) * (double)pace->left;
    bool is_long = !is_kept && rest_ns >= WORTH_A_FORECAST_NS;
    progress_note("[%zu/%zu] %s: %s (%s%s%s)", index + 1, all->plan->cases.count,
                  judged->entry.title, verdict_names[judged->verdict],
                  is_kept ? "kept" : format_duration(judged->duration_ns).text,
                  is_long ? "; the rest will take about " : "",
                  is_long ? progress_time(rest_ns).text : "");
}

/* A device is claimed only once it has a case to measure. */
static void work_on_case(const struct measurement *all, size_t index, struct device **claimed,
                         struct pace *pace)
{
    struct case_result *judged = &all->judged[index];
    char *case_folder = path_join(all->run.folder, all->entries[index].folder);
    bool is_kept = keep_case(all, index, case_folder);
    if (!is_kept) {
        const struct plan_case *planned = &all->plan->cases.items[index];
        struct plan_case alone;
        struct error unwritten = {0};
        int64_t start_ns = clock_now_ns();
        earlier_cases_remove_one(case_folder);
        if (!interrupted()) {
            runner_use_device(claimed, planned->device);
            measure_case(all, index, planned, case_folder, &unwritten);
        }
        *judged = measured_judge(&all->run, &all->entries[index]);
        if (baseline_side_drop(planned, judged, &alone)) {
            record_release(&case_result_record, judged);
            earlier_cases_remove_one(case_folder);
            measure_case(all, index, &alone, case_folder, &unwritten);
            *judged = measured_judge(&all->run, &all->entries[index]);
            json_decref(alone.commits);
        }
        if (unwritten.kind)
            case_set_error(judged, unwritten.message);
        pace->measured++;
        pace->measured_ns += clock_now_ns() - start_ns;
    }
    free(case_folder);
    pace->left--;
    if (!interrupted() && !all->plan->cases.items[index].part.label)
        note_verdict(all, index, is_kept, pace);
}

static void work_on_serial(const struct measurement *all, const char *serial)
{
    struct device *claimed = NULL;
    struct pace pace = {0};
    for (size_t i = 0; i < all->plan->cases.count; i++)
        pace.left += strcmp(all->plan->cases.items[i].device->serial, serial) == 0;
    for (size_t i = 0; i < all->plan->cases.count; i++) {
        if (strcmp(all->plan->cases.items[i].device->serial, serial) == 0)
            work_on_case(all, i, &claimed, &pace);
    }
    runner_use_device(&claimed, NULL);
}

static void work_on_device(void *context, size_t index)
{
    const struct measurement *all = context;
    work_on_serial(all, all->serials.items[index]);
}

/* A case that is kept is judged by today's waivers, now and whenever its folder is read again. */
static void renew_waivers(const struct measurement *all, const struct case_entry *entry)
{
    char *case_folder = path_join(all->run.folder, entry->folder);
    const json_t *waivers = json_object_get(all->plan->config->root, "waivers");
    struct case_record record = {0};
    if (case_record_open(case_folder, &record, &(struct error){0}) &&
        (record.waivers.count > 0 || waivers)) {
        records_release(&waiver_record, &record.waivers);
        waivers_from_config(waivers, &record.waivers);
        record.started_s = (double)time(NULL);
        if (!case_record_seal(case_folder, &record, &(struct error){0}))
            earlier_cases_remove_one(case_folder);
    }
    case_record_release(&record);
    free(case_folder);
}

struct result measure_plan(const struct plan *plan, const char *folder,
                           const struct manifest *manifest, const struct baseline *baseline,
                           bool resumes)
{
    struct result result = manifest_start_result(manifest);
    size_t count = manifest->cases.count;
    result.cases = (case_list){xcalloc(count, sizeof *result.cases.items), count, count};
    string_list config_ids = manifest_config_ids(manifest);
    struct measurement all = {
        .plan = plan,
        .run = {.folder = folder, .baseline = baseline, .config_ids = &config_ids},
        .entries = manifest->cases.items,
        .judged = result.cases.items,
        .resumes = resumes,
    };
    for (size_t i = 0; resumes && i < count; i++)
        renew_waivers(&all, &all.entries[i]);
    for (size_t i = 0; i < plan->devices.count; i++) {
        if (*plan->devices.items[i].serial)
            strings_add_once(&all.serials, plan->devices.items[i].serial);
    }
    /* Driving devices is work for the host, which would disturb its own timings. */
    work_on_serial(&all, "");
    parallel_for(all.serials.count, work_on_device, &all);
    if (interrupted() && !plan->cases.items->part.label)
        progress_note("interrupted: reporting the cases that finished; run again with --resume to "
                      "measure the rest");

    for (size_t i = plan->cases.count; i < count; i++)
        all.judged[i] = measured_judge(&all.run, &all.entries[i]);
    reference_name_unused(&result, baseline, &config_ids);
    overview_finish(&result);
    strings_release(&all.serials);
    strings_release(&config_ids);
    return result;
}
