#include "runner/launch/tracing.h"

#include "base/clock.h"
#include "base/progress.h"
#include "records/gate.h"
#include "runner/launch/profiling.h"
#include "runner/recorders/recorder.h"

#include <stdlib.h>
#include <unistd.h>

/* Long enough for the scheduler's pattern to show, and for a rare spike to come round. */
#define TRACED_NS (400 * NS_PER_MS)
#define LONGEST_FOR_WANTED_NS (600 * NS_PER_MS)
/* Where a gate on spikes is set, so that a slow model's may come round too. */
#define LONGEST_FOR_A_GATE_NS (3 * NS_PER_S)

enum {
    FIRST_INFERENCES = 2,
    WANTED_INFERENCES = 40,
    MOST_INFERENCES = 1000,
    MOST_SLICES = 100000,
    MOST_EFFORT = 2
};

static const struct run_order first_run = {FIRST_INFERENCES, 0, FIRST_INFERENCES};

static bool drive(const struct case_run *run, struct launch *launch, struct error *error)
{
    if (!launch->workload->runtime->stays_loaded)
        return launch_run(launch, (struct run_order){1, 0, 1}, error);
    /* The second inference shows what the rest will cost, in time and in slices. */
    if (!launch_run(launch, first_run, error) || launch->purpose == LAUNCH_PLACEMENT)
        return !error->kind;
    int64_t each_ns = MAX(launch->inferences.items[launch->inferences.count - 1].duration_ns,
                          launch->workload->period_ns + 1);
    bool is_gated = gate_find(run->planned->gates, "allocation_spike").is_set;
    int64_t allowance_ns = MIN(is_gated ? LONGEST_FOR_A_GATE_NS : LONGEST_FOR_WANTED_NS,
                               launch->workload->timeout_ns / 4);
    int64_t slices_each = (int64_t)launch->events.count / 2 + 1;
    int64_t most = MAX(1, MIN(MOST_INFERENCES, MOST_SLICES / slices_each));
    int64_t least = MAX(1, MIN(WANTED_INFERENCES, allowance_ns / each_ns));
    return launch_run(launch, (struct run_order){least, MIN(TRACED_NS, allowance_ns), most}, error);
}

struct take {
    struct case_run *run;
    enum side side;
    enum launch_purpose purpose;
    enum side_file file;
    char *path;
    struct launch launch;       /* of the last try; the caller closes it */
    struct trace_review review; /* of its trace, where that can fall short */
};

static bool record_once(struct take *take, int effort, struct error *error)
{
    struct workload *workload = &take->run->workloads[take->side];
    const struct recorder *recorder = workload->device->target->recorder;
    struct recording_order order = {.workload = workload,
                                    .markers_only = take->purpose == LAUNCH_TIMED,
                                    .with_tflite =
                                        take->purpose != LAUNCH_TIMED ||
                                        json_flag(workload->description, "latency_is_traced"),
                                    .effort = effort};
    void *state = !workload->make_ready || workload->make_ready(workload, error)
                      ? recorder->start(order, error)
                      : NULL;
    if (!state)
        return false;
    bool recorded = launch_open(&take->launch, workload, take->purpose, NULL, error);
    if (recorded && recorder->attach)
        recorder->attach(state, &take->launch);
    if (recorded && workload->device->target->has_agent && workload->runtime->stays_loaded)
        launch_start_ahead(&take->launch, first_run);
    recorded = recorded && case_run_load(take->run, &take->launch, error) &&
               drive(take->run, &take->launch, error) &&
               recorder->finish(state, &take->launch, take->path, workload->description, error);
    if (workload->run_without_probe)
        json_set_text(workload->description, "traced_process",
                      *json_text(take->launch.facts, "pid") || !workload->marking_process
                          ? json_text(take->launch.facts, "pid")
                          : workload->marking_process);
    launch_stop(&take->launch);
    recorder->free(state);
    return recorded;
}

/* A trace that lost events is kept if no better one comes, since its damage is reported. */
static bool record(struct take *take, struct error *error)
{
    const struct workload *workload = &take->run->workloads[take->side];
    take->path = side_file_path(take->run->folder, take->side, take->file);
    for (int effort = 0; effort <= MOST_EFFORT; effort++) {
        launch_close(&take->launch);
        if (!record_once(take, effort, error) ||
            !workload->device->target->recorder->can_fall_short)
            return !error->kind;
        trace_review_release(&take->review);
        case_run_describe_workloads(take->run);
        take->review =
            take->run->readers.review_trace(take->path, take->run->record.workloads[take->side]);
        if (!take->review.lost_events && !take->review.shortfall)
            return true;
        progress_step(take->run->label, "the trace is incomplete; recording again");
    }
    return !take->review.shortfall || fail_system(error, "%s", take->review.shortfall);
}

static void take_release(struct take *take)
{
    launch_close(&take->launch);
    trace_review_release(&take->review);
    free(take->path);
}

static bool record_and_keep(struct case_run *run, enum side side, enum launch_purpose purpose,
                            struct error *error)
{
    bool is_main = purpose == LAUNCH_TRACED;
    struct take take = {.run = run,
                        .side = side,
                        .purpose = purpose,
                        .file = is_main ? FILE_TRACE : FILE_PLACEMENT_TRACE};
    bool recorded = record(&take, error);
    case_run_save_log(run, side, is_main ? FILE_TRACED_LOG : FILE_PLACEMENT_LOG, &take.launch);
    take_release(&take);
    return recorded;
}

bool tracing_run(struct case_run *run, enum side side, struct error *error)
{
    const struct workload *workload = &run->workloads[side];
    progress_step(run->label, "tracing%s", side == SIDE_OLD ? " the old version" : "");
    /* With the second delegate off, each node that the first one left shows by its own number. */
    return profiling_keep_one(run, side, error) &&
           record_and_keep(run, side, LAUNCH_TRACED, error) &&
           (!workload->hides_stranded_nodes || record_and_keep(run, side, LAUNCH_PLACEMENT, error));
}

bool tracing_time(struct case_run *run, enum side side, struct launch *launch,
                  struct run_order order, struct error *error)
{
    if (!launch->workload->is_timed_by_marks)
        return launch_run(launch, order, error);
    struct take take = {
        .run = run, .side = side, .purpose = LAUNCH_TIMED, .file = FILE_TIMED_TRACE};
    bool recorded = record(&take, error);
    unlink(take.path);
    launch_close(launch);
    *launch = take.launch;
    take.launch = (struct launch){0};
    const series *times = &take.review.inferences_ns;
    for (size_t i = 0; recorded && i < times->count; i++)
        *vector_push(&launch->inferences) =
            (struct interval){.duration_ns = (int64_t)times->items[i]};
    launch->loading.duration_ns = (int64_t)take.review.init_ns;
    take_release(&take);
    return recorded && (launch->inferences.count > 0 ||
                        launch_fail(launch, error,
                                    "zero inferences: the app marked no %s; check that the app "
                                    "writes those marks, and that it is debuggable or profileable",
                                    json_has(launch->workload->description, "inference_slices")
                                        ? "section that matches timing.section"
                                        : "TFLite slice"));
}
