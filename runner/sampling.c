#include "runner/sampling.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/units.h"
#include "runner/attempt.h"
#include "runner/timed_side.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_MAX_TIME_NS (30 * NS_PER_S)
#define USUAL_TIME_ALONE_NS (6 * NS_PER_S)
#define LAUNCH_ALONE_NS (200 * NS_PER_MS)
#define ALONE_IN_A_PAIR_NS (30 * NS_PER_MS)
#define TURNS_IN_A_PAIR_NS (250 * NS_PER_MS)
#define TRACED_LAUNCH_NS (700 * NS_PER_MS)

enum { WANTED_LAUNCHES = 10, LEAST_LAUNCHES = 3, WANTED_PAIRS = 10, MOST_PAIRS = 2000 };
enum { LEAST_TURNS = 3, MOST_TURNS = 64 };

/* Whether one more round, as long as the mean so far, would end in time. */
static bool next_fits(const struct case_run *run, int64_t start_ns, size_t rounds,
                      int64_t allowance_ns)
{
    int64_t spent_ns = clock_now_ns() - start_ns - run->set_aside_ns;
    return spent_ns + spent_ns / (int64_t)rounds <= allowance_ns;
}

/* A short allowance is shared out, so that it still holds several launches. */
static int64_t share_of_time(const struct plan_case *planned, int64_t usual_ns, int64_t shares)
{
    return planned->max_time_ns ? MIN(usual_ns, planned->max_time_ns / shares) : usual_ns;
}

static bool launch_alone(void *context, struct error *error)
{
    struct case_run *run = context;
    struct timed_side timed;
    bool ran =
        timed_side_start(&timed, run, SIDE_NEW,
                         share_of_time(run->planned, LAUNCH_ALONE_NS, WANTED_LAUNCHES), error);
    timed_side_stop(&timed);
    return ran;
}

static bool sample_alone(struct case_run *run, struct error *error)
{
    int64_t start_ns = clock_now_ns(), max_time_ns = run->planned->max_time_ns;

    for (size_t launches = 1;; launches++) {
        progress_status("%s: launch %zu", run->label, launches);
        bool ran = attempt(run, HEAT_SPOILS, launch_alone, run, error);
        bool may_go_on = max_time_ns ? next_fits(run, start_ns, launches, max_time_ns)
                                     : launches < LEAST_LAUNCHES ||
                                           next_fits(run, start_ns, launches, USUAL_TIME_ALONE_NS);
        if (!ran || launches == WANTED_LAUNCHES || !may_go_on)
            return ran;
    }
}

struct pairing {
    struct case_run *run;
    struct random order;
    struct timed_side sides[SIDE_COUNT];
    series latency_ratios, memory_ratios; /* logarithms, one for each pair */
};

static bool take_turns(struct pairing *pairing, json_t *pair, series *ratios, struct error *error)
{
    struct timed_side *sides = pairing->sides;
    int64_t time_ns =
        share_of_time(pairing->run->planned, TURNS_IN_A_PAIR_NS, 2 * (int64_t)WANTED_PAIRS);
    time_ns =
        MIN(time_ns,
            MIN(sides[0].launch.workload->timeout_ns, sides[1].launch.workload->timeout_ns) / 4);
    /* Very slow sides get one turn: more pairs are worth more than more turns. */
    double both_ns = sides[SIDE_NEW].turn_ns + sides[SIDE_OLD].turn_ns;
    size_t least = both_ns > 2 * (double)time_ns ? 1 : LEAST_TURNS;

    int64_t end_ns = clock_now_ns() + time_ns;
    while (ratios->count < least || (ratios->count < MOST_TURNS && clock_now_ns() < end_ns)) {
        double times_ns[SIDE_COUNT];
        size_t first = random_next(&pairing->order) & 1;
        if (!timed_side_turn(&sides[first], &times_ns[first], error) ||
            !timed_side_turn(&sides[!first], &times_ns[!first], error))
            return false;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            json_t *turns =
                json_member_array(json_member_object(pair, side_name(side)), "turns_ns");
            json_array_append_new(turns, json_integer(llround(times_ns[side])));
        }
        *vector_push(ratios) =
            log_ratio((double)llround(times_ns[SIDE_NEW]), (double)llround(times_ns[SIDE_OLD]));
    }
    return true;
}

static bool sample_pair(void *context, struct error *error)
{
    struct pairing *pairing = context;
    /* A pair that was discarded has left the samples. */
    pairing->latency_ratios.count = pairing->memory_ratios.count =
        json_array_size(json_object_get(pairing->run->samples, "pairs"));
    struct timed_side *sides = pairing->sides;
    json_t *pair = json_object();
    series ratios = {0};
    enum side first = random_next(&pairing->order) & 1 ? SIDE_NEW : SIDE_OLD;
    /* What fails on both sides should be reported for the side under test. */
    if (pairing->latency_ratios.count == 0)
        first = SIDE_NEW;
    enum side second = first == SIDE_NEW ? SIDE_OLD : SIDE_NEW;
    bool ran = timed_side_start(&sides[first], pairing->run, first, ALONE_IN_A_PAIR_NS, error) &&
               timed_side_start(&sides[second], pairing->run, second, ALONE_IN_A_PAIR_NS, error) &&
               take_turns(pairing, pair, &ratios, error);
    if (ran) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            json_set_whole(json_member_object(pair, side_name(side)), "peak_memory_bytes",
                           sides[side].peak_bytes);
        json_array_append(json_member_array(pairing->run->samples, "pairs"), pair);
        *vector_push(&pairing->latency_ratios) = stats_median(ratios.items, ratios.count);
        *vector_push(&pairing->memory_ratios) =
            log_ratio(sides[SIDE_NEW].peak_bytes, sides[SIDE_OLD].peak_bytes);
    }
    timed_side_stop(&sides[SIDE_NEW]);
    timed_side_stop(&sides[SIDE_OLD]);
    json_decref(pair);
    free(ratios.items);
    return ran;
}

static bool gate_is_decided(const json_t *gate, const series *ratios, double default_limit)
{
    return json_is_false(gate) ||
           change_is_decided(change_from_pairs(ratios->items, ratios->count),
                             json_number_or(gate, "max_regression", default_limit));
}

/* Memory is worth more pairs only to those who asked for its gate. */
static bool is_decided(const struct pairing *pairing)
{
    const json_t *gates = pairing->run->planned->gates;
    const json_t *memory = json_object_get(gates, "peak_memory");
    return pairing->latency_ratios.count >= WANTED_PAIRS &&
           gate_is_decided(json_object_get(gates, "latency"), &pairing->latency_ratios,
                           DEFAULT_LATENCY_LIMIT) &&
           (!memory || gate_is_decided(memory, &pairing->memory_ratios, DEFAULT_MEMORY_LIMIT));
}

static void show_progress(const struct pairing *pairing)
{
    const series *ratios = &pairing->latency_ratios;
    struct change change = change_from_pairs(ratios->items, ratios->count);
    if (isfinite(change.high))
        progress_status("%s: pair %zu, so far %s (%s to %s)", pairing->run->label,
                        ratios->count + 1, format_change(change.estimate).text,
                        format_change(change.low).text, format_change(change.high).text);
    else
        progress_status("%s: pair %zu", pairing->run->label, ratios->count + 1);
}

static bool sample_pairs(struct case_run *run, struct error *error)
{
    int64_t start_ns = clock_now_ns(), max_time_ns = run->planned->max_time_ns;
    struct pairing pairing = {.run = run, .order = {(uint64_t)start_ns}};
    bool ran = true, may_go_on = true;
    for (size_t pairs = 1; ran && may_go_on && pairs <= MOST_PAIRS && !is_decided(&pairing);
         pairs++) {
        show_progress(&pairing);
        ran = attempt(run, HEAT_SPOILS, sample_pair, &pairing, error);
        may_go_on = max_time_ns ? next_fits(run, start_ns, pairs, max_time_ns)
                                : pairs < WANTED_PAIRS ||
                                      next_fits(run, start_ns, pairs, DEFAULT_MAX_TIME_NS);
    }
    free(pairing.latency_ratios.items);
    free(pairing.memory_ratios.items);
    return ran;
}

bool sampling_run(struct case_run *run, struct error *error)
{
    run->set_aside_ns = 0;
    return run->planned->side_count == 1 ? sample_alone(run, error) : sample_pairs(run, error);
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
    bool traced = !json_is_false(json_object_get(planned->benchmark, "trace"));
    int64_t tracing_ns = traced ? TRACED_LAUNCH_NS * (int64_t)planned->side_count : 0;
    int64_t more_ns = tracing_ns + (int64_t)json_number(planned->benchmark, "sustain") *
                                       (int64_t)planned->side_count;
    return (struct time_estimate){MIN(round_ns * WANTED_PAIRS, longest_ns) + more_ns,
                                  longest_ns + more_ns};
}
