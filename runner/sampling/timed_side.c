#include "runner/sampling/timed_side.h"

#include "base/clock.h"
#include "base/text.h"
#include "runner/sampling/pair_length.h"

#include <stdlib.h>

#define LONGEST_WARMUP_NS (8 * NS_PER_S)
/* The tokens before it have touched the weights, so what is still cold is slight beside this. */
#define WARM_WITHIN_ITSELF_NS (500 * NS_PER_MS)

enum { MOST_INFERENCES_AT_ONCE = 2000, MOST_WARMUP_ROUNDS = 5 };
/* A slow model's first inferences are warm-up while they take this much longer than the rest. */
static const double STILL_COLD = 1.1;
static const double CPU_BOUND_SHARE = 0.95;

static const struct side_traits *traits_of(const struct timed_side *timed)
{
    return &timed->sampler->traits[timed->side];
}

static const struct run_outcome *run(const struct timed_side *timed, struct run_order order,
                                     struct error *error)
{
    return timed->sampler->launcher->run(timed->sampler->state, timed->side, order, error);
}

static void add_values(value_table *table, const struct metric *metric, const series *values,
                       size_t first)
{
    if (first < values->count)
        series_add(values_for(table, metric), values->items + first, values->count - first);
}

static void add_usage(struct launch_sample *launch, const struct run_usage *usage)
{
    /* A probe that measured nothing says nothing of delay. */
    launch->elapsed_ns += usage->on_cpu_ns > 0 ? (double)usage->elapsed_ns : 0;
    launch->delay_ns += (double)usage->delay_ns;
}

/* The latency of a language model is that of a token. */
static const series *values_in_phase(const struct timed_side *timed,
                                     const struct run_outcome *outcome, const struct metric *metric)
{
    static const series none;
    return metric->is_of_prompt == timed->is_at_prompts ? values_of(&outcome->values, metric)
                                                        : &none;
}

static void add_to_launch(const struct timed_side *timed, const struct run_outcome *outcome,
                          struct launch_sample *launch)
{
    const metric_list *metrics = &timed->sampler->metrics;
    for (size_t i = 0; i < metrics->count; i++)
        add_values(&launch->values, metrics->items[i],
                   values_in_phase(timed, outcome, metrics->items[i]), 0);
}

static const struct run_outcome *run_into(const struct timed_side *timed, struct run_order order,
                                          struct launch_sample *launch, struct error *error)
{
    const struct run_outcome *outcome = run(timed, order, error);
    if (outcome) {
        add_to_launch(timed, outcome, launch);
        add_usage(launch, &outcome->usage);
    }
    return outcome;
}

static int64_t warmup_allowance_ns(const struct timed_side *timed)
{
    return MIN(traits_of(timed)->timeout_ns / 4, LONGEST_WARMUP_NS);
}

/* Slow models get fewer: two to show a level, eight to show a trend. */
static struct run_order first_round(const struct timed_side *timed, int64_t alone_ns,
                                    double first_inference_ns)
{
    int64_t allowance_ns = warmup_allowance_ns(timed),
            first_ns = MAX((int64_t)first_inference_ns, traits_of(timed)->period_ns + 1);
    return (struct run_order){MAX(2, MIN(8, MIN(4 * alone_ns, allowance_ns) / first_ns)),
                              MIN(alone_ns, allowance_ns), MOST_INFERENCES_AT_ONCE};
}

/* Each round is as long as all before it, so a slow descent is soon outlasted. */
static const struct run_outcome *run_until_settled(const struct timed_side *timed, int64_t alone_ns,
                                                   struct launch_sample *launch,
                                                   struct error *error)
{
    int64_t allowance_ns = warmup_allowance_ns(timed);
    int64_t start_ns = sampler_now_ns(timed->sampler);
    const struct run_outcome *outcome = run_into(timed, (struct run_order){1, 0, 1}, launch, error);
    if (!outcome)
        return NULL;

    struct run_order order = timed->sent_ahead.least > 0
                                 ? timed->sent_ahead
                                 : first_round(timed, alone_ns, outcome->duration_ns);
    for (int round = 0; round < MOST_WARMUP_ROUNDS; round++) {
        outcome = run_into(timed, order, launch, error);
        const series *times = values_of(&launch->values, &latency_metric);
        int64_t spent_ns = sampler_now_ns(timed->sampler) - start_ns;
        if (!outcome || warmup_has_settled(times->items, times->count) ||
            2 * spent_ns > allowance_ns)
            break;
        /* It must not run beside this one, so it starts anew afterwards. */
        if (timed->queued)
            timed_side_stop(timed->queued);
        order = (struct run_order){2, spent_ns, (int64_t)times->count};
    }
    return outcome;
}

/*
 * Warm-up holds one sample, since a level shows only in like inferences. The launch's values are
 * then whole cycles of always the same few samples, so that they do not depend on how many fit in.
 */
static const struct run_outcome *run_samples(struct timed_side *timed, int64_t alone_ns,
                                             struct launch_sample *launch, struct error *error)
{
    enum { LONGEST_CYCLE = 16 };
    const struct sampler *sampler = timed->sampler;
    const series times = steady_values(launch, &latency_metric);
    int64_t cycle = (int64_t)MIN(timed->sample_count, LONGEST_CYCLE),
            each_ns = MAX((int64_t)stats_median(times.items, times.count),
                          traits_of(timed)->period_ns + 1),
            count = cycle * MAX(MIN(alone_ns / each_ns, MOST_INFERENCES_AT_ONCE) / cycle, 1);
    for (size_t i = 0; i < sampler->metrics.count; i++) {
        series *values = values_for(&launch->values, sampler->metrics.items[i]);
        values->count = MIN(values->count, 1);
    }
    sampler->launcher->rotate(sampler->state, timed->side, 0, (size_t)cycle);
    return run_into(timed, (struct run_order){count, 0, count}, launch, error);
}

/* The mean after warm-up, or 0. */
static double level_of(const struct launch_sample *launch, const struct metric *metric)
{
    series steady = steady_values(launch, metric);
    return mean_of(metric, steady.items, steady.count);
}

/* Over the latest launches, so that a slow inference or a slow moment does not sway it. */
static double typical_ns(const launch_samples *launches)
{
    enum { LATEST = 5 };
    double medians[LATEST];
    size_t count = MIN(launches->count, LATEST);
    for (size_t i = 0; i < count; i++) {
        series times = steady_values(&launches->items[launches->count - 1 - i], &latency_metric);
        medians[i] = stats_median(times.items, times.count);
    }
    /* The lower, since a launch that has only warmed up so far is slow. */
    return stats_quantile(medians, count, count == 2 ? 0 : 0.5);
}

/* Takes over the launch. */
static void record_launch(struct timed_side *timed, struct launch_sample launch,
                          const struct run_outcome *outcome)
{
    const metric_list *metrics = &timed->sampler->metrics;
    bool was_only_warmed = timed->slow_warmup > 0;
    for (size_t i = 0; i < metrics->count && !was_only_warmed; i++) {
        const series *values = values_of(&launch.values, metrics->items[i]);
        add_values(&timed->steady, metrics->items[i], values, warmup_of(metrics->items[i], values));
    }
    timed->launch_ns = outcome->duration_ns;
    timed->cpu = outcome->usage.cpu;
    timed->last_doubt_ns = traits_of(timed)->times_itself ? 0 : (double)outcome->usage.doubt_ns;
    launch.times_include_delay = traits_of(timed)->times_itself;
    timed->available_bytes = outcome->available_bytes;
    values_set(&timed->once, &peak_memory_metric, outcome->peak_bytes);
    values_set(&timed->once, &init_metric, outcome->init_ns);
    values_set(&timed->once, &first_inference_metric,
               outcome->stated_count > 0 ? outcome->stated_first_ns
                                         : values_first(&launch.values, &latency_metric));

    launch.inference_count = outcome->stated_count;
    values_set(&launch.values, &first_inference_metric, outcome->stated_first_ns);
    values_set(&launch.values, &init_metric, outcome->init_ns);
    values_set(&launch.values, &peak_memory_metric, outcome->peak_bytes);
    *vector_push(&timed->sampler->samples->launches[timed->side]) = launch;
    timed->typical_ns = typical_ns(&timed->sampler->samples->launches[timed->side]);
}

static struct launch_sample *last_launch(const struct sampler *sampler, enum side side)
{
    const launch_samples *launches = &sampler->samples->launches[side];
    return launches->count > 0 ? &launches->items[launches->count - 1] : NULL;
}

/*
 * A side that gives up early prints only its first times. One that runs for a fixed while prints
 * fewer by being slower, but they add up to as much.
 */
static bool check_counts(const struct sampler *sampler, struct error *error)
{
    enum { LEAST_SHORTFALL = 4 };
    double counts[SIDE_COUNT], totals_ns[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!last_launch(sampler, side) || !sampler->traits[side].prints_times)
            return true;
        const series *times = values_of(&last_launch(sampler, side)->values, &latency_metric);
        counts[side] = (double)times->count;
        totals_ns[side] = counts[side] * stats_mean(times->items, times->count);
    }
    enum side fewer = counts[SIDE_NEW] < counts[SIDE_OLD] ? SIDE_NEW : SIDE_OLD;
    if (2 * counts[fewer] >= counts[!fewer] || counts[!fewer] - counts[fewer] < LEAST_SHORTFALL ||
        2 * totals_ns[fewer] >= totals_ns[!fewer])
        return true;
    return fail_system(
        error,
        "the new version printed %.0f timing%s in one run and the old version %.0f, so they did "
        "not do the same work; make both run the same number of inferences, and check that neither "
        "stops early or prints times that timing.pattern misses",
        counts[SIDE_NEW], plural_of(counts[SIDE_NEW]), counts[SIDE_OLD]);
}

static bool run_alone(struct timed_side *timed, int64_t alone_ns, struct error *error)
{
    struct launch_sample launch = {0};
    int64_t count = (int64_t)MAX(timed->slow_warmup, 1);
    const struct run_outcome *outcome =
        traits_of(timed)->stays_loaded && timed->slow_warmup == 0
            ? run_until_settled(timed, alone_ns, &launch, error)
            : run_into(timed, (struct run_order){count, 0, count}, &launch, error);
    timed->sample_count = outcome ? outcome->sample_count : 0;
    if (timed->sample_count > 1 && timed->slow_warmup == 0)
        outcome = run_samples(timed, alone_ns, &launch, error);
    if (outcome && timed->slow_warmup == 0)
        timed->is_cpu_bound =
            !outcome->usage.is_crowded && outcome->usage.on_cpu_ns > 0 &&
            (double)outcome->usage.on_cpu_ns >= CPU_BOUND_SHARE * (double)outcome->usage.elapsed_ns;
    if (outcome)
        record_launch(timed, launch, outcome);
    else
        record_release(&launch_sample_record, &launch);
    return outcome && check_counts(timed->sampler, error);
}

/*
 * Over a link each order costs a round trip, so those that can be foreseen go as one. A command's
 * do not, since what it prints could then overtake the reply to the order before.
 */
static bool send_ahead(struct timed_side *timed, int64_t alone_ns, struct error *error)
{
    const struct launch_sample *earlier = last_launch(timed->sampler, timed->side);
    if (timed->sent_ahead.least > 0)
        return true;
    if (!timed_side_start_ahead(timed, error))
        return false;
    if (earlier && timed->slow_warmup == 0) {
        timed->sent_ahead =
            first_round(timed, alone_ns, values_first(&earlier->values, &latency_metric));
        timed->sampler->launcher->run_ahead(timed->sampler->state, timed->side, timed->sent_ahead);
    }
    return true;
}

bool timed_side_queue(struct timed_side *first, struct timed_side *second, int64_t alone_ns,
                      struct error *error)
{
    if (!first->sampler->has_agent || !traits_of(first)->stays_loaded ||
        !traits_of(second)->stays_loaded || first->sample_count > 1)
        return true;
    if (!send_ahead(first, alone_ns, error))
        return false;
    first->queued = first->sent_ahead.least > 0 ? second : NULL;
    return !first->queued || send_ahead(second, alone_ns, error);
}

bool timed_side_start(struct timed_side *timed, int64_t alone_ns, struct error *error)
{
    bool goes_ahead = timed->sampler->has_agent && traits_of(timed)->stays_loaded;
    return (!goes_ahead || send_ahead(timed, alone_ns, error)) &&
           timed->sampler->launcher->start(timed->sampler->state, timed->side, error) &&
           run_alone(timed, alone_ns, error);
}

bool timed_side_start_ahead(struct timed_side *timed, struct error *error)
{
    return timed->sampler->launcher->start_ahead(timed->sampler->state, timed->side,
                                                 MAX(timed->slow_warmup, 1), error);
}

/* Over all launches, since one slow inference may be the machine's doing. */
static bool is_cold(const struct timed_side *timed, size_t index)
{
    const launch_samples *launches = &timed->sampler->samples->launches[timed->side];
    series excesses = {0};
    for (size_t i = 0; i < launches->count; i++) {
        const series *times = values_of(&launches->items[i].values, &latency_metric);
        if (index + 1 < times->count)
            *vector_push(&excesses) = times->items[index] / stats_median(times->items + index + 1,
                                                                         times->count - index - 1);
    }
    bool cold = excesses.count > 0 && stats_median(excesses.items, excesses.count) > STILL_COLD;
    free(excesses.items);
    return cold;
}

void timed_side_learn_warmup(struct timed_side *timed)
{
    if (!traits_of(timed)->stays_loaded)
        return;
    const series *times =
        values_of(&last_launch(timed->sampler, timed->side)->values, &latency_metric);
    timed->quickest_ns = stats_quantile(times->items, times->count, 0);
    if (timed->slow_warmup == 0 &&
        (timed->typical_ns < SLOW_INFERENCE_NS || timed->sampler->has_time_budget))
        return;
    timed->slow_warmup = 1;
    while (is_cold(timed, timed->slow_warmup))
        timed->slow_warmup++;
}

static void extend_launch(struct timed_side *timed, const struct run_outcome *outcome)
{
    struct launch_sample *launch = last_launch(timed->sampler, timed->side);
    add_usage(launch, &outcome->usage);
    add_to_launch(timed, outcome, launch);
    values_set(&launch->values, &peak_memory_metric, outcome->peak_bytes);
    values_set(&timed->once, &peak_memory_metric, outcome->peak_bytes);
    if (timed->is_at_prompts)
        timed->prompt_ns = values_first(&outcome->values, &latency_metric);
}

static void add_turn_value(const struct timed_side *timed, const struct metric *metric,
                           double value, struct pair *pair)
{
    if (value > 0)
        *vector_push(values_for(&pair->sides[timed->side].values, metric)) =
            metric_round(metric, value);
}

static void count_turn(struct timed_side *timed, const double *times_ns, size_t count,
                       struct pair *pair)
{
    if (!timed->is_at_prompts)
        *vector_push(&pair->sides[timed->side].turn_inferences) = (double)count;
    timed->inferences += count;
    timed->own_ns += (double)count * stats_mean(times_ns, count);
}

void timed_side_count_launch(struct timed_side *timed, struct pair *pair)
{
    const struct launch_sample *launch = last_launch(timed->sampler, timed->side);
    const metric_list *metrics = &timed->sampler->metrics;
    for (size_t i = 0; i < metrics->count; i++)
        add_turn_value(timed, metrics->items[i], level_of(launch, metrics->items[i]), pair);
    series times = steady_values(launch, &latency_metric);
    timed->is_at_prompts = false;
    count_turn(timed, times.items, times.count, pair);
    timed->doubt_ns += timed->last_doubt_ns;
}

/* Every inference counts, however slow. `in_one` makes them one turn, and else each is its own. */
static void count_run(struct timed_side *timed, const struct run_outcome *outcome, bool in_one,
                      struct pair *pair)
{
    const metric_list *metrics = &timed->sampler->metrics;
    const series *times = values_of(&outcome->values, &latency_metric);
    size_t count = times->count, step = in_one ? count : 1;
    for (size_t first = 0; first < count; first += step) {
        for (size_t i = 0; i < metrics->count; i++) {
            const series *values = values_in_phase(timed, outcome, metrics->items[i]);
            if (values->count == count)
                add_turn_value(timed, metrics->items[i],
                               mean_of(metrics->items[i], values->items + first, step), pair);
        }
        count_turn(timed, times->items + first, step, pair);
    }
    for (size_t i = 0; i < metrics->count; i++)
        add_values(&timed->steady, metrics->items[i],
                   values_in_phase(timed, outcome, metrics->items[i]), 0);
    timed->doubt_ns += (double)outcome->usage.doubt_ns;
    timed->has_slept |= outcome->usage.has_slept;
    /* A slow model only warmed up alone, so its turns stand for its launch too. */
    if (timed->slow_warmup > 0 || timed->is_at_prompts)
        extend_launch(timed, outcome);
    else
        add_usage(last_launch(timed->sampler, timed->side), &outcome->usage);
}

/* The caller releases its values. */
static struct run_outcome without_lead_in(const struct timed_side *timed,
                                          const struct run_outcome *outcome, size_t lead_in)
{
    const metric_list *metrics = &timed->sampler->metrics;
    size_t count = values_of(&outcome->values, &latency_metric)->count;
    struct run_outcome rest = *outcome;
    rest.values = (value_table){0};
    for (size_t i = 0; i < metrics->count; i++) {
        const series *values = values_of(&outcome->values, metrics->items[i]);
        add_values(&rest.values, metrics->items[i], values,
                   values->count == count ? MIN(lead_in, count - 1) : 0);
    }
    return rest;
}

bool timed_side_turn(struct timed_side *timed, size_t lead_in, size_t count, struct pair *pair,
                     struct error *error)
{
    if (!traits_of(timed)->stays_loaded) {
        bool ran = run_alone(timed, 0, error);
        if (ran)
            timed_side_count_launch(timed, pair);
        return ran;
    }
    int64_t all = (int64_t)(lead_in + count);
    const struct run_outcome *outcome = run(timed, (struct run_order){all, 0, all}, error);
    if (outcome && lead_in > 0) {
        struct run_outcome rest = without_lead_in(timed, outcome, lead_in);
        count_run(timed, &rest, true, pair);
        values_release(&rest.values);
    } else if (outcome) {
        count_run(timed, outcome, true, pair);
    }
    return outcome != NULL;
}

bool timed_side_slice(struct timed_side *timed, struct slice_order order, struct pair *pair,
                      struct error *error)
{
    const struct run_outcome *outcome = timed->sampler->launcher->run_slice(
        timed->sampler->state, timed->side, timed->is_paused ? (struct slice_order){0} : order,
        error);
    timed->is_paused = outcome && outcome->is_paused;
    if (outcome && !outcome->is_paused && pair)
        count_run(timed, outcome, false, pair);
    return outcome != NULL;
}

bool timed_side_turn_to_prompts(struct timed_side *timed, struct error *error)
{
    const struct sampler *sampler = timed->sampler;
    while (timed->is_paused) {
        const struct run_outcome *outcome = sampler->launcher->run_slice(
            sampler->state, timed->side, (struct slice_order){0}, error);
        if (!outcome)
            return false;
        timed->is_paused = outcome->is_paused;
    }
    sampler->launcher->turn_to_prompts(sampler->state, timed->side);
    timed->is_at_prompts = true;
    timed->inferences = 0;
    if (timed->prompt_ns + timed->refill_ns >= WARM_WITHIN_ITSELF_NS)
        return true;
    int64_t start_ns = sampler_now_ns(sampler);
    const struct run_outcome *outcome = run(timed, (struct run_order){1, 0, 1}, error);
    if (!outcome)
        return false;
    extend_launch(timed, outcome);
    timed->refill_ns = fmax((double)(sampler_now_ns(sampler) - start_ns) - outcome->duration_ns, 0);
    return true;
}

bool timed_side_prompt_alone(struct timed_side *timed, int64_t alone_ns, struct error *error)
{
    const struct run_outcome *outcome =
        timed_side_turn_to_prompts(timed, error)
            ? run(timed, (struct run_order){1, alone_ns, MOST_INFERENCES_AT_ONCE}, error)
            : NULL;
    if (outcome)
        extend_launch(timed, outcome);
    return outcome != NULL;
}

void timed_side_describe(const struct timed_side *timed, struct pair *pair)
{
    if (timed->own_ns > 0)
        pair->sides[timed->side].doubt_share = round(1e4 * timed->doubt_ns / timed->own_ns) / 1e4;
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        const series *steady =
            (*row)->quantile_of ? values_of(&timed->steady, (*row)->quantile_of) : NULL;
        values_set(&pair->sides[timed->side].values, *row,
                   steady ? stats_quantile(steady->items, steady->count, (*row)->quantile)
                          : values_first(&timed->once, *row));
    }
}

void timed_side_stop(struct timed_side *timed)
{
    timed->sampler->launcher->stop(timed->sampler->state, timed->side);
    values_release(&timed->once);
    values_release(&timed->steady);
    timed->is_paused = timed->has_slept = timed->is_at_prompts = false;
    timed->sent_ahead = (struct run_order){0};
    timed->queued = NULL;
    timed->inferences = 0;
    timed->own_ns = timed->doubt_ns = 0;
}
