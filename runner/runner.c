#include "runner/runner.h"

#include "analyzers/stats/change.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "runner/case_digest.h"
#include "runner/launch/outputs.h"
#include "runner/launch/profiling.h"
#include "runner/launch/tracing.h"
#include "runner/sampling/attempt.h"
#include "runner/sampling/sampling.h"
#include "runner/sampling/sustained.h"
#include "runner/sources/sample_files.h"

#include <stdlib.h>

bool runner_check_files(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        if (!sample_files_check(plan->config, json_object_get(planned->benchmark, "samples"),
                                error))
            return false;
        for (enum side side = 0; side < planned->side_count; side++) {
            if (!json_has(planned->sides[side], "build") &&
                !workload_check_files(plan->config, planned->sides[side], error))
                return false;
        }
    }
    return true;
}

bool runner_check_runtimes(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; side < planned->side_count; side++) {
            if (!workload_check_runtime(plan->config, planned, side, error))
                return false;
        }
    }
    return true;
}

struct case_entry runner_describe_case(const struct plan_case *planned)
{
    struct case_entry entry = {.unchanged = planned->is_unchanged};
    set_text(&entry.id, planned->id);
    set_text(&entry.title, planned->title);
    set_text(&entry.benchmark, json_text(planned->benchmark, "name"));
    set_text(&entry.target, planned->target_name);
    if (device_has_serial(planned->device)) {
        set_text(&entry.device, planned->device->label);
        set_text(&entry.serial, planned->device->serial);
        set_text(&entry.settings, planned->settings);
    }
    if (planned->commits)
        record_from_json(&git_sides_record, planned->commits, &entry.git, &(struct error){0});
    return entry;
}

static void release(struct device *device)
{
    struct error error = {0};
    device->needs_release = false;
    if (!device->target->release(device, &error))
        progress_note("%s: perfgate could not undo its changes to this device; the next run on the "
                      "device will undo them: %s",
                      device->label, error.message);
}

void runner_use_device(struct device **claimed, struct device *wanted)
{
    if (*claimed == wanted)
        return;
    if (*claimed && (*claimed)->needs_release)
        release(*claimed);
    *claimed = wanted;
    if (!wanted || wanted->problem || !wanted->target->claim)
        return;
    struct error error = {0};
    wanted->needs_release = true;
    if (!wanted->target->claim(wanted, &error))
        wanted->problem = xstrdup(error.message);
}

/* A runtime may abort on a damaged file, or say only that it could not load it. */
static bool check_model(const struct case_run *run, const struct workload *workload,
                        struct error *error)
{
    return !run->readers.check_model || !workload->runtime->runs_language_models ||
           run->readers.check_model(workload->model, error);
}

static bool prepare(void *context, struct error *error)
{
    struct case_run *run = context;
    progress_step(run->label, "preparing");
    for (enum side side = 0; side < run->planned->side_count; side++) {
        struct workload *workload = &run->workloads[side];
        workload_release(workload);
        if (!workload_prepare(workload, run->planned, side, error) ||
            !check_model(run, workload, error))
            return case_run_blame(side, error);
    }
    return true;
}

struct traced_side {
    struct case_run *run;
    enum side side;
};

static bool trace_side(void *context, struct error *error)
{
    const struct traced_side *traced = context;
    return tracing_run(traced->run, traced->side, error);
}

/* A failure is noted for the judge, who can still fail the case on its timings, but not pass it. */
static bool attempt_to_explain(struct case_run *run, enum side side, round_of_launches *round,
                               void *context, struct error *error)
{
    struct error failure = {0};
    if (!attempt(run, HEAT_IS_EXPECTED, round, context, &failure))
        json_set_format(run->workloads[side].description, "untraced_because",
                        TRACED_LAUNCH_FAILED "%s", failure.message);
    return !run->device->problem || fail_system(error, "%s", run->device->problem);
}

static bool trace(struct case_run *run, enum side side, struct error *error)
{
    if (run->planned->is_traced)
        return attempt_to_explain(run, side, trace_side, &(struct traced_side){run, side}, error);
    json_set_text(run->workloads[side].description, "untraced_because",
                  "the benchmark sets trace: false");
    return true;
}

static bool profile_sides(void *context, struct error *error)
{
    bool profiled = true;
    for (enum phase phase = 0; phase < PHASE_COUNT && profiled; phase++)
        profiled =
            !profiling_is_wanted(context, phase) || profiling_in_turns(context, phase, error);
    return profiled;
}

static bool measure(struct case_run *run, struct error *error)
{
    const struct device *device = run->device;
    if (device->problem)
        return fail_system(error, "%s%s%s", device->serial, *device->serial ? ": " : "",
                           device->problem);
    bool measured = attempt(run, HEAT_IS_EXPECTED, prepare, run, error);
    if (!measured || run->workloads[SIDE_NEW].runtime->runs_nothing)
        return measured;
    measured = sampling_run(run, error) && outputs_compare(run, error);
    for (enum side side = 0; side < run->planned->side_count; side++)
        measured = measured && trace(run, side, error);
    if (measured &&
        (profiling_is_wanted(run, PHASE_TOKEN) || profiling_is_wanted(run, PHASE_PROMPT)))
        measured = attempt_to_explain(run, SIDE_NEW, profile_sides, run, error);
    for (enum side side = 0; side < run->planned->side_count; side++)
        measured = measured && sustained_run(run, side, error);
    return measured;
}

static void record_failure(struct case_run *run, const char *message)
{
    bool is_in_copy = span_starts_with(span_of(message), OLD_SIDE_PLACE) &&
                      json_has(run->planned->sides[SIDE_OLD], "folder");
    set_format(&run->record.entry.error, "%s%s", message,
               json_has(run->planned->sides[SIDE_NEW], "built") &&
                       json_has(run->planned->sides[SIDE_NEW], "folder")
                   ? "\nthe benchmark ran in the copy of the repository that was built; if it "
                     "reads files that are not in git, list them under build.needs"
               : is_in_copy ? "\nthe benchmark ran in a copy of that revision; if it needs files "
                              "that are not in git, list them under files:"
                            : "");
}

/* case.json comes last: its presence says that the case finished. */
static bool keep_files(struct case_run *run, struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT && run->readers.keep_graph && !error->kind; side++) {
        if (run->workloads[side].model)
            run->readers.keep_graph(run->folder, side, run->workloads[side].model,
                                    run->planned->sides[side], error);
    }
    case_run_describe_workloads(run);
    return !error->kind && samples_write(run->folder, &run->samples, error) &&
           case_record_seal(run->folder, &run->record, error);
}

/* With copies, since cases on other devices' threads share the plan. */
static struct case_record start_record(const struct plan *plan, const struct plan_case *planned)
{
    const json_t *root = plan->config->root;
    struct case_record record = {.entry = runner_describe_case(planned),
                                 .gates = json_deep_copy(planned->gates),
                                 .slices = json_deep_copy(json_object_get(root, "slices")),
                                 .started_s = (double)time(NULL),
                                 .false_alarms =
                                     json_number_or(root, "false_alarms", DEFAULT_FALSE_ALARMS) /
                                     (double)MAX(plan->whole_count, 1),
                                 .digest = xstrdup(case_digest(planned).hex),
                                 .environment = json_object()};
    waivers_from_config(json_object_get(root, "waivers"), &record.waivers);
    for (size_t i = 0; i < planned->metrics.count; i++) {
        if (planned->metrics.items[i]->is_declared)
            *vector_push(&record.declared) = planned->metrics.items[i];
    }
    planned->device->target->describe(planned->device, record.environment);
    json_copy_member(record.environment, planned->benchmark, "rate");
    return record;
}

bool runner_measure_case(const struct plan *plan, const struct plan_case *planned,
                         struct case_place place, struct error *error)
{
    if (!folder_create(place.folder, error))
        return false;
    struct case_run run = {.planned = planned,
                           .device = planned->device,
                           .readers = place.readers,
                           .start_ns = clock_now_ns(),
                           .folder = place.folder,
                           .label = place.label};
    run.record = start_record(plan, planned);
    struct error failure = {0};
    if (!measure(&run, &failure))
        record_failure(&run, failure.message);
    run.record.duration_ns = (double)(clock_now_ns() - run.start_ns);

    bool written = interrupted() || keep_files(&run, error);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        workload_release(&run.workloads[side]);
    case_record_release(&run.record);
    record_release(&case_samples_record, &run.samples);
    return written;
}
