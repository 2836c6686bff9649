#include "runner/sampling/timed_side.h"

#include "analyzers/stats/figures.h"
#include "base/clock.h"
#include "base/text.h"
#include "runner/launch/tracing.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

#define TURN_NS (4 * NS_PER_MS)
/* A turn starts with cold caches. Beyond this length, one inference hardly notices. */
#define SLOW_INFERENCE_NS (25 * NS_PER_MS)
#define LONGEST_WARMUP_NS (8 * NS_PER_S)

enum { MOST_INFERENCES_AT_ONCE = 2000, MOST_WARMUP_ROUNDS = 5, MOST_IN_A_TURN = 200 };
/* The first is dropped. Three is the fewest that can spare one that was preempted. */
enum { LEAST_IN_A_TURN = 4 };

/* An untimed launch. If it fails, so will that side's first timed one. */
static bool other_side_states_median(const struct timed_side *timed)
{
    enum side other = timed->side == SIDE_NEW ? SIDE_OLD : SIDE_NEW;
    const struct workload *own = timed->launch.workload, *others = &timed->run->workloads[other];
    if (own->runtime != others->runtime ||
        json_equal(json_object_get(own->side, "program"),
                   json_object_get(others->side, "program")) ||
        json_equal(json_object_get(own->side, "apk"), json_object_get(others->side, "apk")))
        return true;
    struct launch launch;
    struct error failure = {0};
    bool states = case_run_open(timed->run, other, LAUNCH_TIMED, NULL, &launch, &failure) &&
                  launch_load(&launch, &failure) &&
                  launch_run(&launch, (struct run_order){1, 0, 1}, &failure) &&
                  launch.states_median;
    launch_close(&launch);
    return states;
}

/* A median lies below its mean, so it counts only if both sides' programs state one. */
static void use_same_statistic(struct timed_side *timed)
{
    struct case_run *run = timed->run;
    struct launch *launch = &timed->launch;
    if (launch->stated_mean_ns == 0 || run->planned->side_count == 1)
        return;
    if (!json_has(launch->workload->description, "latency_is_mean")) {
        bool by_mean = !launch->states_median || !other_side_states_median(timed);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            json_set_flag(run->workloads[side].description, "latency_is_mean", by_mean);
    }
    if (json_flag(launch->workload->description, "latency_is_mean"))
        launch->inferences.items[0].duration_ns = launch->stated_mean_ns;
}

static bool run_into(struct timed_side *timed, struct run_order order, series *times,
                     struct error *error)
{
    if (!tracing_time(timed->run, timed->side, &timed->launch, order, error))
        return case_run_blame(timed->side, error);
    use_same_statistic(timed);
    const interval_list *inferences = &timed->launch.inferences;
    for (size_t i = 0; i < inferences->count; i++)
        *vector_push(times) = (double)inferences->items[i].duration_ns;
    return true;
}

/* Each round is as long as all before it, so a slow descent is soon outlasted. */
static bool run_until_settled(struct timed_side *timed, int64_t alone_ns, series *times,
                              struct error *error)
{
    int64_t allowance_ns = MIN(timed->launch.workload->timeout_ns / 4, LONGEST_WARMUP_NS);
    int64_t start_ns = clock_now_ns();
    if (!run_into(timed, (struct run_order){1, 0, 1}, times, error))
        return false;

    /* Slow models get fewer: two to show a level, eight to show a trend. */
    int64_t first_ns =
        MAX(timed->launch.last_run.duration_ns, timed->launch.workload->period_ns + 1);
    struct run_order order = {MAX(2, MIN(8, MIN(4 * alone_ns, allowance_ns) / first_ns)),
                              MIN(alone_ns, allowance_ns), MOST_INFERENCES_AT_ONCE};
    for (int round = 0; round < MOST_WARMUP_ROUNDS; round++) {
        if (!run_into(timed, order, times, error))
            return false;
        int64_t spent_ns = clock_now_ns() - start_ns;
        if (warmup_has_settled(times->items, times->count) || 2 * spent_ns > allowance_ns)
            break;
        order = (struct run_order){2, spent_ns, (int64_t)times->count};
    }
    return true;
}

static void record_launch(struct timed_side *timed, const series *times)
{
    size_t warmup = warmup_length(times->items, times->count);
    timed->typical_ns = stats_median(times->items + warmup, times->count - warmup);
    timed->peak_bytes = (double)timed->launch.peak_bytes;
    timed->first_ns = timed->launch.stated_count > 0 ? (double)timed->launch.stated_first_ns
                      : times->count > 0             ? times->items[0]
                                                     : 0;
    timed->init_ns = timed->launch.workload->runtime->shows_operators
                         ? (double)timed->launch.loading.duration_ns
                         : 0;
    for (size_t i = warmup; i < times->count; i++)
        *vector_push(&timed->steady) = times->items[i];

    json_t *launches = json_member_array(timed->run->samples, side_name(timed->side));
    json_t *launch = json_append_object(launches);
    if (timed->init_ns > 0)
        json_set_whole(launch, "init_ns", timed->init_ns);
    if (timed->launch.stated_count > 0) {
        json_set_whole(launch, "inference_count", (double)timed->launch.stated_count);
        json_set_whole(launch, "first_inference_ns", (double)timed->launch.stated_first_ns);
    }
    json_set_whole(launch, "peak_memory_bytes", timed->peak_bytes);
    json_t *list = json_member_array(launch, "inferences_ns");
    for (size_t i = 0; i < times->count; i++)
        json_array_append_new(list, json_integer((json_int_t)times->items[i]));
    if (json_array_size(launches) == 1)
        case_run_save_log(timed->run, timed->side, "", &timed->launch);
}

/*
 * A side that gives up early prints only its first times. One that runs for a fixed while prints
 * fewer by being slower, but they add up to as much.
 */
static bool check_counts(const struct case_run *run, struct error *error)
{
    enum { LEAST_SHORTFALL = 4 };
    double counts[SIDE_COUNT], totals_ns[SIDE_COUNT] = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const json_t *launches = json_object_get(run->samples, side_name(side));
        const json_t *times = json_object_get(
            json_array_get(launches, json_array_size(launches) - 1), "inferences_ns");
        if (!times || !run->workloads[side].timing)
            return true;
        counts[side] = (double)json_array_size(times);
        for (size_t i = 0; i < json_array_size(times); i++)
            totals_ns[side] += json_number_value(json_array_get(times, i));
    }
    enum side fewer = counts[SIDE_NEW] < counts[SIDE_OLD] ? SIDE_NEW : SIDE_OLD;
    if (2 * counts[fewer] >= counts[!fewer] || counts[!fewer] - counts[fewer] < LEAST_SHORTFALL ||
        2 * totals_ns[fewer] >= totals_ns[!fewer])
        return true;
    return fail_system(error,
                       "the new side printed %.0f time%s in a launch and the other side %.0f, so "
                       "they did not do the same work; see whether one stops early, or prints "
                       "times that timing.pattern misses, and let both run as many inferences",
                       counts[SIDE_NEW], plural_of(counts[SIDE_NEW]), counts[SIDE_OLD]);
}

static bool run_alone(struct timed_side *timed, int64_t alone_ns, struct error *error)
{
    series times = {0};
    bool stays_loaded = timed->launch.workload->runtime->stays_loaded;
    bool ran = stays_loaded ? run_until_settled(timed, alone_ns, &times, error)
                            : run_into(timed, (struct run_order){1, 0, 1}, &times, error);
    if (ran)
        record_launch(timed, &times);
    timed->turn_ns =
        stays_loaded ? MAX(timed->typical_ns, TURN_NS) : (double)timed->launch.last_run.duration_ns;
    free(times.items);
    return ran && check_counts(timed->run, error);
}

static bool keep_log_if_failed(struct timed_side *timed, bool succeeded)
{
    if (!succeeded)
        case_run_save_log(timed->run, timed->side, "", &timed->launch);
    return succeeded;
}

bool timed_side_start(struct timed_side *timed, struct case_run *run, enum side side,
                      int64_t alone_ns, struct error *error)
{
    *timed = (struct timed_side){.run = run, .side = side};
    bool loaded = (case_run_open(run, side, LAUNCH_TIMED, NULL, &timed->launch, error) &&
                   case_run_load(run, &timed->launch, error)) ||
                  case_run_blame(side, error);
    return keep_log_if_failed(timed, loaded && run_alone(timed, alone_ns, error));
}

/* Without the slowest third, where preemptions fall. This is steadier than the median of a few. */
static double mean_of_the_faster(const double *times, size_t count)
{
    double bound = stats_quantile(times, count, 2.0 / 3), sum = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        sum += times[i] <= bound ? times[i] : 0;
        kept += times[i] <= bound;
    }
    return kept > 0 ? sum / kept : 0;
}

bool timed_side_turn(struct timed_side *timed, double *time_ns, struct error *error)
{
    if (!timed->launch.workload->runtime->stays_loaded) {
        bool ran = run_alone(timed, 0, error);
        *time_ns = timed->typical_ns;
        return keep_log_if_failed(timed, ran);
    }

    series times = {0};
    bool slow = timed->typical_ns >= SLOW_INFERENCE_NS;
    struct run_order order = slow ? (struct run_order){1, 0, 1}
                                  : (struct run_order){LEAST_IN_A_TURN, TURN_NS, MOST_IN_A_TURN};
    bool ran = run_into(timed, order, &times, error);
    size_t cold = times.count > 1;
    if (ran)
        *time_ns = mean_of_the_faster(times.items + cold, times.count - cold);
    for (size_t i = cold; i < times.count; i++)
        *vector_push(&timed->steady) = times.items[i];
    timed->turn_ns = (double)timed->launch.last_run.duration_ns;
    free(times.items);
    return keep_log_if_failed(timed, ran);
}

void timed_side_describe(const struct timed_side *timed, json_t *side_of_pair)
{
    json_set_whole(side_of_pair, figure_metric(FIGURE_PEAK_MEMORY, NULL), timed->peak_bytes);
    json_set_whole(side_of_pair, figure_metric(FIGURE_FIRST, NULL), timed->first_ns);
    json_set_whole(side_of_pair, figure_metric(FIGURE_INIT, NULL), timed->init_ns);
    for (const struct tail *tail = tails; tail < tails + TAIL_COUNT; tail++)
        json_set_whole(side_of_pair, tail->metric,
                       stats_quantile(timed->steady.items, timed->steady.count, tail->fraction));
}

void timed_side_stop(struct timed_side *timed)
{
    launch_close(&timed->launch);
    free(timed->steady.items);
    timed->steady = (series){0};
}
