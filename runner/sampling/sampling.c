#include "runner/sampling/sampling.h"

#include "runner/boards/energy.h"
#include "runner/config/sides.h"
#include "runner/launch/stated_time.h"
#include "runner/launch/tracing.h"
#include "runner/sampling/alone.h"
#include "runner/sampling/attempt.h"
#include "runner/sampling/pairs.h"

#include <stdlib.h>

#define TRACED_LAUNCH_NS (700 * NS_PER_MS)

struct timed_launch {
    struct launch launch;
    struct run_outcome outcome;
    bool is_running;
    bool has_kept_log; /* that of the side's first launch, unless a later one fails */
};

/* The launcher of real processes. */
struct launches {
    struct case_run *run;
    struct timed_launch sides[SIDE_COUNT];
};

static int64_t now_ns(void *state)
{
    return clock_now_ns() - ((struct launches *)state)->run->set_aside_ns;
}

static bool blame(struct timed_launch *timed, enum side side, struct error *error)
{
    timed->has_kept_log = false;
    return case_run_blame(side, error);
}

static bool open_side(struct launches *all, enum side side, struct error *error)
{
    struct timed_launch *timed = &all->sides[side];
    timed->is_running = true;
    return launch_open(&timed->launch, &all->run->workloads[side], LAUNCH_TIMED, NULL, error) ||
           blame(timed, side, error);
}

static bool start(void *state, enum side side, struct error *error)
{
    struct launches *all = state;
    struct timed_launch *timed = &all->sides[side];
    return (timed->is_running || open_side(all, side, error)) &&
           (case_run_load(all->run, &timed->launch, error) || blame(timed, side, error));
}

static bool start_ahead(void *state, enum side side, size_t inferences, struct error *error)
{
    struct launches *all = state;
    if (all->sides[side].is_running)
        return true;
    if (!open_side(all, side, error))
        return false;
    launch_start_ahead(&all->sides[side].launch,
                       (struct run_order){(int64_t)inferences, 0, (int64_t)inferences});
    return true;
}

static void take_outcome(struct run_outcome *outcome, const struct launch *launch,
                         const metric_list *others)
{
    values_release(&outcome->values);
    *outcome = (struct run_outcome){
        .duration_ns = (double)launch->last_run.duration_ns,
        .usage = launch->usage,
        .is_paused = launch->is_paused,
        .peak_bytes = (double)launch->peak_bytes,
        .init_ns =
            launch->workload->runtime->shows_operators ? (double)launch->loading.duration_ns : 0,
        .available_bytes = launch->available_bytes,
        .stated_count = (size_t)launch->stated_count,
        .sample_count = strtoul(json_text(launch->facts, "samples"), NULL, 10),
        .stated_first_ns = launch->stated_count > 0 ? (double)launch->stated_first_ns : 0};
    series *times = values_for(&outcome->values, &latency_metric);
    for (size_t i = 0; i < launch->inferences.count; i++)
        *vector_push(times) = (double)launch->inferences.items[i].duration_ns;
    for (size_t i = 0; i < others->count; i++) {
        const series *values = values_of(&launch->values, others->items[i]);
        series_add(values_for(&outcome->values, others->items[i]), values->items, values->count);
    }
}

static const struct run_outcome *run_side(void *state, enum side side, struct run_order order,
                                          struct error *error)
{
    struct launches *all = state;
    struct timed_launch *timed = &all->sides[side];
    if (!tracing_time(all->run, side, &timed->launch, order, error)) {
        blame(timed, side, error);
        return NULL;
    }
    /* Such as filling a cache that later launches find ready. It says nothing of their length. */
    all->run->set_aside_ns += strtoll(json_text(timed->launch.facts, "one_off_ns"), NULL, 10);
    json_object_del(timed->launch.facts, "one_off_ns");
    stated_time_make_comparable(all->run, side, &timed->launch);
    take_outcome(&timed->outcome, &timed->launch, &all->run->planned->metrics);
    return &timed->outcome;
}

static const struct run_outcome *run_slice(void *state, enum side side, struct slice_order order,
                                           struct error *error)
{
    struct launches *all = state;
    struct timed_launch *timed = &all->sides[side];
    if (!(order.count > 0 ? launch_run_in_slices(&timed->launch, order, error)
                          : launch_resume(&timed->launch, error))) {
        blame(timed, side, error);
        return NULL;
    }
    take_outcome(&timed->outcome, &timed->launch, &all->run->planned->metrics);
    return &timed->outcome;
}

static struct launch *launch_of(void *state, enum side side)
{
    return &((struct launches *)state)->sides[side].launch;
}

static void stay_on(void *state, enum side side, int cpu)
{
    launch_tell(launch_of(state, side), xprintf("stay %d\n", cpu));
}

static void turn_to_prompts(void *state, enum side side)
{
    launch_set_phase(launch_of(state, side), PHASE_PROMPT);
}

static void rotate(void *state, enum side side, size_t from, size_t cycle)
{
    launch_tell(launch_of(state, side), xprintf("rotate %zu %zu\n", from, cycle));
}

static void stop(void *state, enum side side)
{
    struct launches *all = state;
    struct timed_launch *timed = &all->sides[side];
    if (!timed->is_running)
        return;
    if (!timed->has_kept_log)
        case_run_save_log(all->run, side, FILE_LOG, &timed->launch);
    launch_close(&timed->launch);
    values_release(&timed->outcome.values);
    *timed = (struct timed_launch){.has_kept_log = true};
}

struct round {
    struct case_run *run;
    round_of_launches *launch;
    void *context;
};

static bool launch_round(void *context, struct error *error)
{
    const struct round *round = context;
    const pair_list *pairs = &round->run->samples.pairs;
    size_t before = pairs->count;
    return round->launch(round->context, error) &&
           energy_add_to_round(round->run, pairs->count > before, error);
}

static bool attempt_round(void *state, round_of_launches *round, void *context, struct error *error)
{
    struct case_run *run = ((struct launches *)state)->run;
    return attempt(run, HEAT_SPOILS, launch_round, &(struct round){run, round, context}, error);
}

static bool has_check(void *state, enum status status)
{
    struct case_run *run = ((struct launches *)state)->run;
    case_run_describe_workloads(run);
    return run->readers.has_check && (run->readers.baseline || run->samples.pairs.count > 0) &&
           run->readers.has_check(status, &run->record, &run->samples, run->readers.baseline);
}

static void hand_over(void *state, const struct turn_order *order)
{
    const struct case_run *run = ((struct launches *)state)->run;
    channel_hand_over(launch_of(state, SIDE_NEW)->probe.channel,
                      launch_of(state, SIDE_OLD)->probe.channel, order);
    /* A language model's prompts are still to come. */
    if (order && !run->workloads[SIDE_NEW].runtime->runs_language_models)
        run->device->target->read_ahead(run->device);
}

static void run_ahead(void *state, enum side side, struct run_order order)
{
    struct launch *launch = launch_of(state, side);
    launch_run_ahead(launch, order);
    channel_send(launch->probe.channel, FRAME_AWAIT, launch->orders_ahead, (struct span){0});
}

static const struct launcher real_launcher = {
    now_ns, start,         start_ahead, run_side, run_slice, stay_on,  turn_to_prompts,
    stop,   attempt_round, has_check,   rotate,   hand_over, run_ahead};

static bool has_time_budget(const json_t *gates)
{
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        if (((*row)->sampled == EACH_INFERENCE || (*row)->quantile_of) &&
            gate_find(gates, (*row)->name).budget.is_set)
            return true;
    }
    return false;
}

bool sampling_run(struct case_run *run, struct error *error)
{
    const struct plan_case *planned = run->planned;
    struct launches launches = {.run = run};
    bool has_prompts = run->workloads[SIDE_NEW].runtime->runs_language_models;
    bool has_agent = run->device->target->has_agent,
         needs_long_turns = run->device->target->is_remote && !has_agent;
    struct sampler sampler = {
        .launcher = &real_launcher,
        .state = &launches,
        .label = run->label,
        .side_count = planned->side_count,
        .plan = test_plan_for(planned->gates, &run->record.declared, has_prompts,
                              run->record.false_alarms),
        .is_answered = planned->part.is_answered,
        .question = planned->part.context,
        .most_pairs = planned->part.most_pairs,
        .min_time_ns = planned->min_time_ns,
        .max_time_ns = planned->max_time_ns,
        .may_take_turns = planned->may_take_turns,
        .needs_long_turns = needs_long_turns,
        .has_agent = has_agent,
        .may_start_together = !gate_find(planned->gates, init_metric.name).is_set &&
                              !gate_find(planned->gates, first_inference_metric.name).is_set,
        .shares_weights =
            same_text(run->workloads[SIDE_NEW].model_there, run->workloads[SIDE_OLD].model_there),
        .has_prompts = has_prompts,
        .has_time_budget = has_time_budget(planned->gates),
        .seed = (uint64_t)clock_now_ns(),
        .samples = &run->samples};
    *vector_push(&sampler.metrics) = &latency_metric;
    for (size_t i = 0; i < planned->metrics.count; i++)
        *vector_push(&sampler.metrics) = planned->metrics.items[i];
    for (enum side side = 0; side < planned->side_count; side++) {
        const struct workload *workload = &run->workloads[side];
        sampler.traits[side] = (struct side_traits){
            .stays_loaded = workload->runtime->stays_loaded,
            .prints_times = workload->timing != NULL,
            .times_itself =
                workload->timing || workload->runtime->read_output || workload->is_timed_by_marks,
            .can_pause = workload->runtime->stays_loaded && workload->period_ns == 0 &&
                         delegate_stays_on_cpu(side_delegate(workload->side)) && !needs_long_turns,
            .has_one_thread = side_threads(workload->side) == 1,
            .timeout_ns = workload->timeout_ns,
            .period_ns = workload->period_ns};
    }
    bool sampled = (planned->side_count == 1 ? alone_sample : pairs_sample)(&sampler, error);
    free(sampler.metrics.items);
    free(sampler.plan.tests.items);
    return sampled;
}

struct time_estimate sampling_estimate(const struct plan_case *planned)
{
    if (runtime_of(planned->sides[SIDE_NEW])->runs_nothing)
        return (struct time_estimate){0};
    bool alone = planned->side_count == 1;
    int64_t round_ns = alone ? LAUNCH_ALONE_NS : 2 * ALONE_IN_A_PAIR_NS + TURNS_IN_A_PAIR_NS;
    int64_t longest_ns = alone ? USUAL_TIME_ALONE_NS : DEFAULT_MAX_TIME_NS;
    if (planned->max_time_ns)
        longest_ns = planned->max_time_ns;
    bool traced = planned->is_traced;
    int64_t tracing_ns = traced ? TRACED_LAUNCH_NS * (int64_t)planned->side_count : 0;
    int64_t more_ns = tracing_ns + planned->sustain_ns * (int64_t)planned->side_count;
    return (struct time_estimate){MIN(round_ns * WANTED_PAIRS, longest_ns) + more_ns,
                                  longest_ns + more_ns};
}
