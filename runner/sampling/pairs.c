#include "runner/sampling/pairs.h"

#include "analyzers/stats/figures.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/units.h"
#include "runner/sampling/attempt.h"
#include "runner/sampling/timed_side.h"

#include <math.h>
#include <stdlib.h>

/*
 * A slow model's warm-up costs as much as three turns, so it gets more once the case proves close.
 */
#define SLOW_TURNS_NS (1600 * NS_PER_MS)
#define SLOW_MAX_TIME_NS (50 * NS_PER_S)
enum { FIRST_PAIRS = 4, TURNS_AT_FIRST = 3, TURNS_LATER = 7, MOST_TURNS = 64, FEW_PAIRS = 40 };
/* Room beyond a side's peak, for what the system needs. */
static const double MEMORY_MARGIN = 1.25;

struct pairing {
    struct case_run *run;
    struct random order;
    struct timed_side sides[SIDE_COUNT];
};

static void add_turn(json_t *pair, enum side side, double time_ns)
{
    json_array_append_new(json_member_array(json_member_object(pair, side_name(side)), "turns_ns"),
                          json_integer(llround(time_ns)));
}

static bool take_turns(struct pairing *pairing, json_t *pair, struct error *error)
{
    struct timed_side *sides = pairing->sides;
    int64_t time_ns =
        case_run_share_of_time(pairing->run, TURNS_IN_A_PAIR_NS, 2 * (int64_t)WANTED_PAIRS);
    int64_t slow_ns =
        case_run_share_of_time(pairing->run, SLOW_TURNS_NS, 2 * (int64_t)WANTED_PAIRS);
    int64_t longest_ns =
        MIN(sides[0].launch.workload->timeout_ns, sides[1].launch.workload->timeout_ns) / 4;
    time_ns = MIN(time_ns, longest_ns);

    /* Very slow sides get one turn: more pairs are worth more than more turns. */
    double both_ns = fmax(sides[SIDE_NEW].turn_ns + sides[SIDE_OLD].turn_ns, 1);
    double wanted = json_array_size(json_object_get(pairing->run->samples, "pairs")) < FIRST_PAIRS
                        ? TURNS_AT_FIRST
                        : TURNS_LATER;
    size_t least = (size_t)fmax(fmin((double)MIN(slow_ns, longest_ns) / both_ns, wanted), 1),
           turns = 0;
    int64_t end_ns = clock_now_ns() + time_ns;
    /* A short max_time shortens the pairs, which advice to raise it must allow for. */
    double usual_ns = fmax(TURNS_IN_A_PAIR_NS, fmin(SLOW_TURNS_NS, TURNS_LATER * both_ns));
    json_set_whole(pair, "spared_ns",
                   fmax(usual_ns - fmax((double)time_ns, (double)least * both_ns), 0));
    if (!sides[0].launch.workload->runtime->stays_loaded &&
        !sides[1].launch.workload->runtime->stays_loaded) {
        /* The launches that started the pair were a turn like any other. */
        for (enum side side = 0; side < SIDE_COUNT; side++)
            add_turn(pair, side, sides[side].typical_ns);
        least = turns = 1;
        end_ns -= (int64_t)both_ns;
    }
    for (; turns < least || (turns < MOST_TURNS && clock_now_ns() < end_ns); turns++) {
        double times_ns[SIDE_COUNT];
        size_t first = random_next(&pairing->order) & 1;
        if (!timed_side_turn(&sides[first], &times_ns[first], error) ||
            !timed_side_turn(&sides[!first], &times_ns[!first], error))
            return false;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            add_turn(pair, side, times_ns[side]);
    }
    return true;
}

/* With one side loaded, the probe tells how much memory is left for the other. */
static bool both_fit(const struct case_run *run, const struct timed_side *first)
{
    const char *available_bytes = json_text(first->launch.facts, "available_bytes");
    return !json_is_false(case_run_sampling(run, "take_turns")) &&
           (!*available_bytes || strtod(available_bytes, NULL) > MEMORY_MARGIN * first->peak_bytes);
}

static bool run_pair(struct pairing *pairing, enum side first, json_t *pair, struct error *error)
{
    struct timed_side *sides = pairing->sides;
    enum side second = first == SIDE_NEW ? SIDE_OLD : SIDE_NEW;
    if (!timed_side_start(&sides[first], pairing->run, first, ALONE_IN_A_PAIR_NS, error))
        return false;
    bool takes_turns = both_fit(pairing->run, &sides[first]);
    if (!takes_turns)
        launch_stop(&sides[first].launch);
    if (!timed_side_start(&sides[second], pairing->run, second, ALONE_IN_A_PAIR_NS, error))
        return false;
    for (enum side side = 0; side < SIDE_COUNT && !takes_turns; side++)
        add_turn(pair, side, sides[side].typical_ns);
    return !takes_turns || take_turns(pairing, pair, error);
}

static bool sample_pair(void *context, struct error *error)
{
    struct pairing *pairing = context;
    int64_t start_ns = clock_now_ns();
    json_t *pairs = json_member_array(pairing->run->samples, "pairs"), *pair = json_object();
    /* What fails on both sides should be reported for the side under test. */
    bool ran = run_pair(pairing,
                        json_array_size(pairs) == 0 || random_next(&pairing->order) & 1 ? SIDE_NEW
                                                                                        : SIDE_OLD,
                        pair, error);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (ran)
            timed_side_describe(&pairing->sides[side], json_member_object(pair, side_name(side)));
        timed_side_stop(&pairing->sides[side]);
    }
    json_set_whole(pair, "duration_ns", (double)(clock_now_ns() - start_ns));
    if (ran)
        json_array_append(pairs, pair);
    json_decref(pair);
    return ran;
}

static void show_progress(const struct case_run *run)
{
    series ratios = {0}, old_values = {0};
    figure_read_pairs(json_object_get(run->samples, "pairs"), figure_metric(FIGURE_LATENCY, NULL),
                      &ratios, &old_values);
    if (ratios.count > 2)
        progress_status("%s: pair %zu, so far %s", run->label, ratios.count + 1,
                        format_change(expm1(stats_median(ratios.items, ratios.count))).text);
    else
        progress_status("%s: pair %zu", run->label, ratios.count + 1);
    free(ratios.items);
    free(old_values.items);
}

bool pairs_sample(struct case_run *run, struct error *error)
{
    int64_t start_ns = clock_now_ns(), max_time_ns = run->planned->max_time_ns;
    double min_time_ns = json_number_value(case_run_sampling(run, "min_time")),
           false_alarms = json_number(run->record, "false_alarms");
    struct pairing pairing = {.run = run, .order = {(uint64_t)start_ns}};
    /* One more than can ever fail, so that the interval has a low end worth showing. */
    size_t least =
        MAX(WANTED_PAIRS, change_least_pairs(figures_share(run->planned->gates, false_alarms)) + 1);
    for (size_t pairs = 1; pairs <= MOST_PAIRS; pairs++) {
        show_progress(run);
        if (!attempt(run, HEAT_SPOILS, sample_pair, &pairing, error))
            return false;
        bool may_stop = pairs >= least &&
                        (double)(clock_now_ns() - start_ns - run->set_aside_ns) >= min_time_ns;
        if (max_time_ns ? !case_run_next_fits(run, start_ns, pairs, max_time_ns)
                        : may_stop && pairs > least + 1 &&
                              !case_run_next_fits(run, start_ns, pairs,
                                                  pairs < FEW_PAIRS ? SLOW_MAX_TIME_NS
                                                                    : DEFAULT_MAX_TIME_NS))
            break;
        if (may_stop && figures_are_decided(json_object_get(run->samples, "pairs"),
                                            run->planned->gates, false_alarms))
            break;
    }
    return true;
}
