#include "runner/launch/profiling.h"

#include "analyzers/stats/paired.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "records/operator_launches.h"

#include <stdlib.h>
#include <unistd.h>

#define PROFILED_NS (200 * NS_PER_MS)
#define LONGEST_FOR_WANTED_NS (500 * NS_PER_MS)
#define LONGEST_IN_TURNS_NS (4 * NS_PER_S)

enum { LEAST_INFERENCES = 2, WANTED_INFERENCES = 5, MOST_INFERENCES = 30, LEAST_LAUNCHES = 3 };

/* Of the limit: a smaller change is not worth the time. */
static const double WORTH_EXPLAINING = 1.0 / 3;

/* In the side's first timed launch, or 0. */
static int64_t timed_inference_ns(const struct case_run *run, enum side side, enum phase phase)
{
    const launch_samples *launches = &run->samples.launches[side];
    const struct metric *metric = phase == PHASE_PROMPT ? &first_token_metric : &latency_metric;
    const series *times =
        launches->count > 0 ? values_of(&launches->items->values, metric) : &(series){0};
    return (int64_t)stats_median(times->items, times->count);
}

static struct run_order profiled_order(const struct case_run *run, enum side side, enum phase phase)
{
    int64_t fitting = LONGEST_FOR_WANTED_NS / MAX(timed_inference_ns(run, side, phase), 1);
    /* A long prompt warms itself up. */
    if (!run->workloads[side].runtime->stays_loaded || (phase == PHASE_PROMPT && fitting == 0))
        return (struct run_order){1, 0, 1};
    return (struct run_order){MAX(LEAST_INFERENCES, MIN(fitting, WANTED_INFERENCES)), PROFILED_NS,
                              MOST_INFERENCES};
}

static bool launch_once(struct case_run *run, enum side side, enum phase phase,
                        enum launch_purpose purpose, struct launch *launch, struct error *error)
{
    if (!launch_open(launch, &run->workloads[side], purpose, NULL, error))
        return false;
    if (run->device->target->has_agent && launch->workload->runtime->stays_loaded &&
        phase != PHASE_PROMPT)
        launch_start_ahead(launch, profiled_order(run, side, phase));
    if (!case_run_load(run, launch, error))
        return false;
    if (phase == PHASE_PROMPT)
        launch_set_phase(launch, phase);
    return launch_run(launch, profiled_order(run, side, phase), error);
}

/* A runtime's own profiler silences TFLite's slices or hoards memory, so it gets its own launch. */
bool profiling_keep_one(struct case_run *run, enum side side, struct error *error)
{
    const struct workload *workload = &run->workloads[side];
    if (!workload->profiling_argument && !workload->profile.there)
        return true;
    struct launch launch;
    bool ran = launch_once(run, side, PHASE_TOKEN, LAUNCH_PROFILED, &launch, error);
    if (ran && workload->profile.there)
        ran = own_profile_keep(&workload->profile, run->folder, side_name(side), error);
    else if (ran)
        case_run_save_log(run, side, FILE_PROFILE_LOG, &launch);
    launch_close(&launch);
    return ran;
}

/* NULL if the workload has no such phase. */
static const struct metric *metric_of(const struct case_run *run, enum phase phase)
{
    if (run->workloads[SIDE_NEW].runtime->runs_language_models)
        return phase == PHASE_PROMPT ? &prefill_metric : &decode_metric;
    return phase == PHASE_PROMPT ? NULL : &latency_metric;
}

bool profiling_is_wanted(const struct case_run *run, enum phase phase)
{
    const struct metric *metric = metric_of(run, phase);
    struct gate gate = metric ? gate_find(run->planned->gates, metric->name) : (struct gate){0};
    if (!metric || gate.is_off || run->planned->side_count < SIDE_COUNT ||
        !run->readers.keep_operator_times)
        return false;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct workload *workload = &run->workloads[side];
        if (!workload->runtime->stays_loaded || json_has(workload->description, "untraced_because"))
            return false;
    }
    struct paired_values values = paired_values(&run->samples.pairs, metric);
    const series *ratios = &values.log_ratios;
    bool is_wanted = false;
    if (ratios->count > 0) {
        double false_alarms = run->record.false_alarms;
        struct change change = change_from_pairs(ratios->items, ratios->count, false_alarms);
        is_wanted =
            fabs(change.estimate) > WORTH_EXPLAINING * gate_limit(&gate, metric) &&
            (change.low > 0 || change_is_improvement(ratios->items, ratios->count, false_alarms));
    }
    paired_values_release(&values);
    return is_wanted;
}

/* The runtime's own profile, or else a trace of only what the probe reports. */
static bool profile_once(struct case_run *run, enum side side, enum phase phase,
                         struct buffer *profile, struct error *error)
{
    enum { ANY_PID = 1 };
    const struct own_profile *own = &run->workloads[side].profile;
    struct launch launch;
    bool ran =
        launch_once(run, side, phase, own->there ? LAUNCH_PROFILED : LAUNCH_TRACED, &launch, error);
    if (ran && own->there) {
        ran = own_profile_take(own, profile, error);
    } else if (ran) {
        trace_write_system(profile);
        trace_write_process(profile, ANY_PID, 0, "probe");
        trace_write_thread(profile, ANY_PID, ANY_PID, "probe");
        probe_events_write(&launch.events, launch.loading, ANY_PID, 0, &perfetto_dialect, profile);
    }
    launch_close(&launch);
    return ran;
}

static char *launches_path(const struct case_run *run, enum side side, enum phase phase)
{
    return side_file_path(run->folder, side,
                          phase == PHASE_PROMPT ? FILE_PROMPT_OPERATORS : FILE_OPERATORS);
}

/* A profile can be hundreds of times the size of its operators' times, so only a first stays whole.
 */
static bool take_turn(struct case_run *run, enum side side, enum phase phase, bool is_first,
                      struct error *error)
{
    struct buffer profile = {0};
    char *path =
             side_file_path(run->folder, side, is_first ? FILE_PROMPT_PROFILE : FILE_TURN_PROFILE),
         *launches = launches_path(run, side, phase);
    bool kept = profile_once(run, side, phase, &profile, error) &&
                file_write(path, buffer_span(&profile), error) &&
                (is_first || run->readers.keep_operator_times(launches, path, error));
    if (!is_first)
        unlink(path);
    free(path);
    free(launches);
    buffer_release(&profile);
    return kept || case_run_blame(side, error);
}

bool profiling_in_turns(struct case_run *run, enum phase phase, struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        char *path = launches_path(run, side, phase);
        unlink(path);
        free(path);
    }
    int64_t start_ns = clock_now_ns();
    int64_t allowance_ns =
        MIN(LONGEST_IN_TURNS_NS, (start_ns - run->start_ns - run->set_aside_ns) / 2);
    /* Tracing has given the first launch of all but prompts. */
    int64_t given = phase == PHASE_PROMPT ? 0 : 1;
    for (int64_t launches = given; launches < MOST_PROFILED_LAUNCHES; launches++) {
        int64_t spent_ns = clock_now_ns() - start_ns;
        if (launches >= LEAST_LAUNCHES && spent_ns + spent_ns / (launches - given) > allowance_ns)
            break;
        progress_step(run->label, "profiling operators, round %d", (int)(launches + 1 - given));
        enum side first = launches % 2 ? SIDE_OLD : SIDE_NEW;
        if (!take_turn(run, first, phase, launches == 0, error) ||
            !take_turn(run, !first, phase, launches == 0, error))
            return false;
    }
    return true;
}
