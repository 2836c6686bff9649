#include "runner/sampling/pairs.h"

#include "base/progress.h"
#include "base/random.h"
#include "base/units.h"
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
    const struct sampler *sampler;
    struct random order;
    struct timed_side sides[SIDE_COUNT];
};

static bool take_turns(struct pairing *pairing, struct pair *pair, struct error *error)
{
    const struct sampler *sampler = pairing->sampler;
    struct timed_side *sides = pairing->sides;
    int64_t longest_ns = MIN(sampler->traits[0].timeout_ns, sampler->traits[1].timeout_ns) / 4,
            shares = 2 * (int64_t)WANTED_PAIRS;
    int64_t time_ns = MIN(sampler_share_of_time(sampler, TURNS_IN_A_PAIR_NS, shares), longest_ns),
            slow_ns = MIN(sampler_share_of_time(sampler, SLOW_TURNS_NS, shares), longest_ns);

    /* Very slow sides get one turn: more pairs are worth more than more turns. */
    double both_ns = fmax(sides[SIDE_NEW].turn_ns + sides[SIDE_OLD].turn_ns, 1);
    double wanted = sampler->samples->pairs.count < FIRST_PAIRS ? TURNS_AT_FIRST : TURNS_LATER;
    size_t least = (size_t)fmax(fmin((double)slow_ns / both_ns, wanted), 1), turns = 0;
    int64_t end_ns = sampler_now_ns(sampler) + time_ns;
    /* A short max_time shortens the pairs, which advice to raise it must allow for. */
    double usual_ns = fmax(TURNS_IN_A_PAIR_NS, fmin(SLOW_TURNS_NS, TURNS_LATER * both_ns));
    pair->spared_ns = fmax(usual_ns - fmax((double)time_ns, (double)least * both_ns), 0);
    if (!sampler->traits[0].stays_loaded && !sampler->traits[1].stays_loaded) {
        /* The launches that started the pair were a turn like any other. */
        for (enum side side = 0; side < SIDE_COUNT; side++)
            timed_side_count_launch(&sides[side], pair);
        least = turns = 1;
        end_ns -= (int64_t)both_ns;
    }
    for (; turns < least || (turns < MOST_TURNS && sampler_now_ns(sampler) < end_ns); turns++) {
        size_t first = random_next(&pairing->order) & 1;
        if (!timed_side_turn(&sides[first], pair, error) ||
            !timed_side_turn(&sides[!first], pair, error))
            return false;
    }
    return true;
}

static bool both_fit(const struct timed_side *first)
{
    return first->sampler->may_take_turns &&
           (first->available_bytes == 0 ||
            first->available_bytes >
                MEMORY_MARGIN * values_first(&first->once, &peak_memory_metric));
}

static bool run_pair(struct pairing *pairing, enum side first, struct pair *pair,
                     struct error *error)
{
    struct timed_side *sides = pairing->sides;
    if (!timed_side_start(&sides[first], ALONE_IN_A_PAIR_NS, error))
        return false;
    bool takes_turns = both_fit(&sides[first]);
    if (!takes_turns)
        pairing->sampler->launcher->stop(pairing->sampler->state, first);
    if (!timed_side_start(&sides[!first], ALONE_IN_A_PAIR_NS, error))
        return false;
    for (enum side side = 0; side < SIDE_COUNT && !takes_turns; side++)
        timed_side_count_launch(&sides[side], pair);
    return !takes_turns || take_turns(pairing, pair, error);
}

static bool sample_pair(void *context, struct error *error)
{
    struct pairing *pairing = context;
    pair_list *pairs = &pairing->sampler->samples->pairs;
    int64_t start_ns = sampler_now_ns(pairing->sampler);
    struct pair pair = {0};
    /* What fails on both sides should be reported for the side under test. */
    enum side first = pairs->count == 0 || random_next(&pairing->order) & 1 ? SIDE_NEW : SIDE_OLD;
    bool ran = run_pair(pairing, first, &pair, error);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        timed_side_describe(&pairing->sides[side], &pair);
        timed_side_stop(&pairing->sides[side]);
    }
    pair.duration_ns = (double)(sampler_now_ns(pairing->sampler) - start_ns);
    if (ran)
        *vector_push(pairs) = pair;
    else
        record_release(&pair_record, &pair);
    return ran;
}

static void show_progress(const struct sampler *sampler)
{
    const struct metric *metric = sampler->metrics.items[sampler->metrics.count > 1];
    struct paired_values values = paired_values(&sampler->samples->pairs, metric);
    size_t number = sampler->samples->pairs.count + 1;
    double log_change =
        metric_regression(metric, stats_median(values.log_ratios.items, values.log_ratios.count));
    if (values.log_ratios.count > 2)
        progress_status("%s: pair %zu, so far %s%s%s", sampler->label, number,
                        metric->is_declared ? metric->name : "", metric->is_declared ? " " : "",
                        format_change(expm1(log_change)).text);
    else
        progress_status("%s: pair %zu", sampler->label, number);
    paired_values_release(&values);
}

static bool is_out_of_time(const struct sampler *sampler, int64_t start_ns, size_t pairs,
                           bool has_plenty)
{
    if (sampler->max_time_ns)
        return !sampler_next_fits(sampler, start_ns, pairs, sampler->max_time_ns);
    return has_plenty &&
           !sampler_next_fits(sampler, start_ns, pairs,
                              pairs < FEW_PAIRS ? SLOW_MAX_TIME_NS : DEFAULT_MAX_TIME_NS);
}

bool pairs_sample(const struct sampler *sampler, struct error *error)
{
    int64_t start_ns = sampler_now_ns(sampler);
    struct pairing pairing = {
        .sampler = sampler,
        .order = {sampler->seed},
        .sides = {{.sampler = sampler, .side = SIDE_NEW}, {.sampler = sampler, .side = SIDE_OLD}}};
    /* One more than can ever fail, so that the interval has a low end worth showing. */
    size_t least = MAX(WANTED_PAIRS, change_least_pairs(sampler->plan.false_alarms) + 1);
    for (size_t pairs = 1; pairs <= MOST_PAIRS; pairs++) {
        show_progress(sampler);
        if (!sampler->launcher->attempt(sampler->state, sample_pair, &pairing, error))
            return false;
        bool may_stop =
            pairs >= least && sampler_now_ns(sampler) - start_ns >= sampler->min_time_ns;
        if (is_out_of_time(sampler, start_ns, pairs, may_stop && pairs > least + 1) ||
            (may_stop && test_plan_is_decided(&sampler->plan, &sampler->samples->pairs)))
            break;
    }
    return true;
}
