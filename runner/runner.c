#include "runner/runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "runner/sampling.h"
#include "runner/tracing.h"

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
    return record;
}

static bool prepare(struct case_run *run, const char *config_folder, struct error *error)
{
    for (enum side side = 0; side < run->planned->side_count; side++) {
        struct workload *workload = &run->workloads[side];
        bool prepared = workload_prepare(workload, run->planned->sides[side], config_folder, error);
        json_object_set(run->record, side_name(side), workload->description);
        if (!prepared)
            return case_run_blame(side, error);
    }
    return true;
}

/* The timings stand without a trace, so its failure is only noted. */
static void trace(struct case_run *run)
{
    bool wanted = !json_is_false(json_object_get(run->planned->benchmark, "trace"));
    for (enum side side = 0; side < run->planned->side_count; side++) {
        struct error failure = {0};
        json_t *description = run->workloads[side].description;
        if (!wanted)
            json_set_text(description, "untraced_because", "the benchmark sets trace: false");
        else if (!tracing_run(run, side, &failure))
            json_set_format(description, "untraced_because", "the traced launch failed: %s",
                            failure.message);
    }
}

static bool write_into(const char *folder, const char *name, const json_t *value,
                       struct error *error)
{
    char *path = path_join(folder, name);
    bool written = json_write_file(path, value, error);
    free(path);
    return written;
}

bool runner_measure_case(const struct plan *plan, const struct plan_case *planned,
                         const char *folder, const char *label, struct measured_models *models,
                         struct error *error)
{
    *models = (struct measured_models){0};
    if (!folder_create(folder, error))
        return false;
    struct case_run run = {.planned = planned,
                           .target = target_of(planned->target),
                           .folder = folder,
                           .label = label,
                           .record = runner_describe_case(planned),
                           .samples = json_object()};
    json_object_set(run.record, "gates", planned->gates);
    run.target->describe(json_member_object(run.record, "environment"));

    int64_t start_ns = clock_now_ns();
    struct error failure = {0};
    if (prepare(&run, plan->config->folder, &failure) && sampling_run(&run, &failure))
        trace(&run);
    else
        json_set_text(run.record, "error", failure.message);
    json_set_whole(run.record, "duration_ns", (double)(clock_now_ns() - start_ns));

    /* case.json comes last: its presence says that the case finished. */
    bool written = interrupted() || (write_into(folder, "samples.json", run.samples, error) &&
                                     write_into(folder, "case.json", run.record, error));
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        models->paths[side] = run.workloads[side].model ? xstrdup(run.workloads[side].model) : NULL;
        workload_release(&run.workloads[side]);
    }
    json_decref(run.record);
    json_decref(run.samples);
    return written;
}
