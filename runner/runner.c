#include "runner/runner.h"

#include "analyzers/stats/change.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "records/case_files.h"
#include "runner/case_digest.h"
#include "runner/launch/outputs.h"
#include "runner/launch/tracing.h"
#include "runner/sampling/attempt.h"
#include "runner/sampling/sampling.h"
#include "runner/sampling/sustained.h"

#include <stdlib.h>

bool runner_check_files(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; side < planned->side_count; side++) {
            if (!workload_check_files(plan->config, planned->sides[side], error))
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

json_t *runner_describe_case(const struct plan_case *planned)
{
    json_t *record = json_object();
    json_set_text(record, "id", planned->id);
    json_set_text(record, "title", planned->title);
    json_set_text(record, "benchmark", json_text(planned->benchmark, "name"));
    json_set_text(record, "target", planned->target_name);
    if (planned->device->phone) {
        json_set_text(record, "device", planned->device->label);
        json_set_text(record, "serial", planned->device->serial);
        json_set_text(record, "settings", planned->settings);
    }
    return record;
}

void runner_use_device(struct device **claimed, struct device *wanted)
{
    if (*claimed == wanted)
        return;
    if (*claimed && (*claimed)->phone)
        (*claimed)->target->release(*claimed);
    *claimed = wanted;
    struct error error = {0};
    if (wanted && !wanted->problem && wanted->target->claim &&
        !wanted->target->claim(wanted, &error))
        wanted->problem = xstrdup(error.message);
}

/* Said beforehand, so that evidence which fails to come is missed. */
static void promise_evidence(const struct workload *workload)
{
    json_t *gives = json_member_object(workload->description, "gives");
    bool runs = !workload->runtime->runs_nothing;
    json_set_flag(gives, "timings", runs);
    json_set_flag(gives, "memory", runs && !workload->run_without_probe);
    json_set_flag(gives, "operators", workload->runtime->stays_loaded);
}

static bool prepare(void *context, struct error *error)
{
    struct case_run *run = context;
    for (enum side side = 0; side < run->planned->side_count; side++) {
        struct workload *workload = &run->workloads[side];
        workload_release(workload);
        bool prepared = workload_prepare(workload, run->planned, side, error);
        json_object_set(run->record, side_name(side), workload->description);
        if (!prepared)
            return case_run_blame(side, error);
        promise_evidence(workload);
    }
    return true;
}

struct traced_side {
    struct case_run *run;
    enum side side;
};

static bool keep_outputs(void *context, struct error *error)
{
    return outputs_keep(context, SIDE_NEW, error) &&
           (((struct case_run *)context)->planned->side_count == 1 ||
            outputs_keep(context, SIDE_OLD, error));
}

static bool trace_side(void *context, struct error *error)
{
    const struct traced_side *traced = context;
    return tracing_run(traced->run, traced->side, error);
}

/* Noted for the judge, who can still fail the case on its timings, but will not pass it. */
static bool trace(struct case_run *run, enum side side, struct error *error)
{
    struct error failure = {0};
    json_t *description = run->workloads[side].description;
    if (json_is_false(json_object_get(run->planned->benchmark, "trace")))
        json_set_text(description, "untraced_because", "the benchmark sets trace: false");
    else if (!attempt(run, HEAT_IS_EXPECTED, trace_side, &(struct traced_side){run, side},
                      &failure))
        json_set_format(description, "untraced_because", TRACED_LAUNCH_FAILED "%s",
                        failure.message);
    return !run->device->problem || fail_system(error, "%s", run->device->problem);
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
    measured =
        sampling_run(run, error) && (!json_has(run->planned->gates, "outputs") ||
                                     attempt(run, HEAT_IS_EXPECTED, keep_outputs, run, error));
    for (enum side side = 0; side < run->planned->side_count; side++)
        measured = measured && trace(run, side, error);
    for (enum side side = 0; side < run->planned->side_count; side++)
        measured = measured && sustained_run(run, side, error);
    return measured;
}

static void record_failure(const struct case_run *run, const char *message)
{
    bool is_in_copy = span_starts_with(span_of(message), OLD_SIDE_PLACE) &&
                      json_has(run->planned->sides[SIDE_OLD], "folder");
    json_set_format(run->record, "error", "%s%s", message,
                    is_in_copy ? "\nit ran in a copy of that revision; list under files: what it "
                                 "needs and git does not hold"
                               : "");
}

/* case.json comes last: its presence says that the case finished. */
static bool keep_files(const struct case_run *run, struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT && run->readers.keep_graph && !error->kind; side++) {
        if (run->workloads[side].model)
            run->readers.keep_graph(run->folder, side_name(side), run->workloads[side].model,
                                    run->planned->sides[side], error);
    }
    char *path = path_join(run->folder, "samples.json");
    bool kept = !error->kind && json_write_file(path, run->samples, error) &&
                case_files_seal(run->folder, run->record, error);
    free(path);
    return kept;
}

bool runner_measure_case(const struct plan *plan, const struct plan_case *planned,
                         struct case_place place, struct error *error)
{
    const char *folder = place.folder;
    if (!folder_create(folder, error))
        return false;
    struct case_run run = {.planned = planned,
                           .shared_sampling = json_object_get(plan->config->root, "sampling"),
                           .device = planned->device,
                           .readers = place.readers,
                           .start_ns = clock_now_ns(),
                           .folder = folder,
                           .label = place.label,
                           .record = runner_describe_case(planned),
                           .samples = json_object()};
    /* A copy, since cases on other phones' threads share the plan's. */
    json_object_set_new(run.record, "gates", json_deep_copy(planned->gates));
    json_copy_member(run.record, plan->config->root, "slices");
    json_copy_member(run.record, plan->config->root, "waivers");
    json_set_whole(run.record, "started_s", (double)time(NULL));
    json_set_real(run.record, "false_alarms",
                  json_number_or(plan->config->root, "false_alarms", DEFAULT_FALSE_ALARMS) /
                      (double)MAX(plan->whole_count, 1));
    json_set_text(run.record, "digest", case_digest(planned).hex);
    json_t *environment = json_member_object(run.record, "environment");
    run.device->target->describe(run.device, environment);
    json_copy_member(environment, planned->benchmark, "rate");

    struct error failure = {0};
    if (!measure(&run, &failure))
        record_failure(&run, failure.message);
    json_set_whole(run.record, "duration_ns", (double)(clock_now_ns() - run.start_ns));

    bool written = interrupted() || keep_files(&run, error);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        workload_release(&run.workloads[side]);
    json_decref(run.record);
    json_decref(run.samples);
    return written;
}
