#include "runner/sampling/pairs.h"

#include "base/progress.h"
#include "base/random.h"
#include "runner/sampling/pair_progress.h"
#include "runner/sampling/timed_side.h"

#include <math.h>
#include <stdlib.h>

#define SLOW_MAX_TIME_NS (50 * NS_PER_S)
#define SUSPECT_MAX_TIME_NS (150 * NS_PER_S)
/* Pairs this cheap go on to WANTED_PAIRS even once the answer is clear, for a better interval. */
#define CHEAP_PAIRS_NS (4 * NS_PER_S)
enum { MOST_TURNS = 1024, FEW_PAIRS = 40 };
/* A model that waits for the clock by spinning does less work when it is paused. */
static const double LEAST_SHARE_IN_SLICES = 0.6;
/* Room beyond a side's peak, for what the system needs. */
static const double MEMORY_MARGIN = 1.25;

/* A pair that shows one way to be unfit is discarded, and later ones take the next. */
enum slicing { SLICES_BY_CLOCK, SLICES_BY_CPU_TIME, NO_SLICES };

struct pairing {
    const struct sampler *sampler;
    struct random order;
    struct timed_side sides[SIDE_COUNT];
    enum slicing slicing;
    bool have_fitted; /* into memory together, in the last pair */
    size_t next_sample;
    size_t failed_at; /* the pair at which a metric failed, or 0 */
};

/* The leader's first and last inference each overhang the other side's by half. */
static void halve_ends(series *weights, size_t count)
{
    weights->items[0] = weights->items[count - 1] = 0.5;
}

static void check_slices_suit(struct pairing *pairing)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct timed_side *timed = &pairing->sides[side];
        if (timed->has_slept)
            pairing->slicing = MAX(pairing->slicing, SLICES_BY_CPU_TIME);
        if (pairing->sampler->samples->pairs.count == 0 && !timed->is_at_prompts &&
            timed->own_ns / (double)timed->inferences < LEAST_SHARE_IN_SLICES * timed->quickest_ns)
            pairing->slicing = NO_SLICES;
    }
}

static bool has_samples(const struct pairing *pairing)
{
    return pairing->sides[SIDE_NEW].sample_count > 1;
}

/* With an agent, the turns that follow only collect what it has run in the same order. */
static void begin_turns(const struct pairing *pairing, struct turn_order *order)
{
    order->random = pairing->order;
    if (pairing->sampler->has_agent)
        pairing->sampler->launcher->hand_over(pairing->sampler->state, order);
}

static void end_turns(struct pairing *pairing, const struct turn_order *order)
{
    if (pairing->sampler->has_agent)
        pairing->sampler->launcher->hand_over(pairing->sampler->state, NULL);
    pairing->order = order->random;
}

/* Only a small head start is given back. */
static bool alternate_slices(struct pairing *pairing, struct pair_length length, struct pair *pair,
                             struct error *error)
{
    length.is_staggered &= !has_samples(pairing);
    size_t leader = random_next(&pairing->order) & 1;
    struct turn_order order = {.counts = {(int64_t)length.in_slices, (int64_t)length.in_slices},
                               .slice_ns = length.slice_ns,
                               .by_cpu_time = pairing->slicing == SLICES_BY_CPU_TIME};
    order.counts[leader] += length.is_staggered;
    order.rests[!leader] = (int64_t)length.head_start;
    order.returns[leader] = length.is_staggered ? 0 : (int64_t)length.head_start;
    begin_turns(pairing, &order);
    bool ran = true;
    for (struct turn turn; ran && turn_order_next(&order, &turn);) {
        struct timed_side *timed = &pairing->sides[turn.side];
        const struct slice_order slice = {turn.count, order.slice_ns, order.by_cpu_time != 0};
        /* Samples differ in their times, so only those count that both sides run. */
        bool counts = !(order.has_ended[turn.side] && has_samples(pairing));
        ran = timed_side_slice(timed, slice, counts ? pair : NULL, error);
        turn_order_note(&order, turn.side, timed->is_paused);
    }
    end_turns(pairing, &order);
    if (!ran)
        return false;
    if (length.is_staggered)
        halve_ends(&pair->sides[leader].turn_inferences, (size_t)order.counts[leader]);
    check_slices_suit(pairing);
    return true;
}

static bool can_slice(const struct pairing *pairing)
{
    bool can = pairing->slicing != NO_SLICES;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        can &= pairing->sampler->traits[side].can_pause && pairing->sides[side].is_cpu_bound;
    return can;
}

static bool is_long_enough(const struct pairing *pairing, const struct pair_length *length,
                           size_t rounds, int64_t start_ns)
{
    const struct timed_side *sides = pairing->sides;
    int64_t spent_ns = sampler_now_ns(pairing->sampler) - start_ns;
    size_t done = pairing->sampler->traits[SIDE_NEW].stays_loaded
                      ? MIN(sides[SIDE_NEW].inferences, sides[SIDE_OLD].inferences)
                      : rounds;
    return rounds > 0 && (spent_ns >= length->longest_ns ||
                          (done >= length->inferences && spent_ns >= length->time_ns));
}

static bool alternate_runs(struct pairing *pairing, struct pair_length length, struct pair *pair,
                           struct error *error)
{
    const struct sampler *sampler = pairing->sampler;
    struct timed_side *sides = pairing->sides;
    int64_t start_ns = sampler_now_ns(sampler);
    size_t rounds = 0;
    if (!sampler->traits[SIDE_NEW].stays_loaded && !sampler->traits[SIDE_OLD].stays_loaded) {
        /* The launches that started the pair were a turn like any other. */
        for (enum side side = 0; side < SIDE_COUNT; side++)
            timed_side_count_launch(&sides[side], pair);
        rounds = 1;
        start_ns -= (int64_t)(sides[SIDE_NEW].launch_ns + sides[SIDE_OLD].launch_ns);
    }
    /* An agent cannot be asked to stop in time, so its rounds are counted beforehand. */
    size_t most = sampler->has_agent ? MIN(length.rounds, MOST_TURNS) : MOST_TURNS;
    struct turn_order order = {.rounds = (int64_t)(most - rounds)};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        order.counts[side] = sampler->traits[side].stays_loaded ? (int64_t)length.in_a_turn : 1;
    begin_turns(pairing, &order);
    bool ran = true;
    for (struct turn first, second;
         ran && (sampler->has_agent || !is_long_enough(pairing, &length, rounds, start_ns)) &&
         turn_order_next(&order, &first) && turn_order_next(&order, &second);
         rounds++) {
        /* It varies, so that an inference that is slow every so often cannot always fall in it. */
        size_t lead_in = length.lead_in ? length.lead_in + (random_next(&order.random) & 1) : 0;
        ran = timed_side_turn(&sides[first.side], lead_in, (size_t)first.count, pair, error) &&
              timed_side_turn(&sides[second.side], lead_in, (size_t)second.count, pair, error);
    }
    end_turns(pairing, &order);
    return ran;
}

/* Each CPU has a speed of its own from moment to moment, so only turns on the same ones cancel
 * that. */
static void share_cpus(struct pairing *pairing)
{
    const struct sampler *sampler = pairing->sampler;
    const struct timed_side *sides = pairing->sides;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!sampler->traits[side].can_pause || !sides[side].is_cpu_bound)
            return;
    }
    int cpu = sides[random_next(&pairing->order) & 1].cpu;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        sampler->launcher->stay_on(sampler->state, side, cpu);
}

static bool alternate(struct pairing *pairing, struct pair_length length, struct pair *pair,
                      struct error *error)
{
    pair->spared_ns += (double)length.spared_ns;
    return (length.in_slices > 0 && can_slice(pairing) ? alternate_slices : alternate_runs)(
        pairing, length, pair, error);
}

static bool alternate_prompts(struct pairing *pairing, struct pair *pair, struct error *error)
{
    double prompt_ns[SIDE_COUNT], refills_ns = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!timed_side_turn_to_prompts(&pairing->sides[side], error))
            return false;
        prompt_ns[side] = pairing->sides[side].prompt_ns;
        refills_ns += pairing->sides[side].refill_ns;
    }
    return alternate(pairing, pair_length_of_prompts(pairing->sampler, prompt_ns, refills_ns), pair,
                     error);
}

static bool take_turns(struct pairing *pairing, struct pair *pair, struct error *error)
{
    struct timed_side *sides = pairing->sides;
    double typical_ns[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct side_traits *traits = &pairing->sampler->traits[side];
        timed_side_learn_warmup(&sides[side]);
        typical_ns[side] = traits->stays_loaded
                               ? fmax(sides[side].typical_ns, (double)traits->period_ns)
                               : sides[side].launch_ns;
    }
    /* Alike, so that both sides' turns hold the same inferences of a launch. */
    if (sides[SIDE_NEW].slow_warmup > 0 && sides[SIDE_OLD].slow_warmup > 0)
        sides[SIDE_NEW].slow_warmup = sides[SIDE_OLD].slow_warmup =
            MAX(sides[SIDE_NEW].slow_warmup, sides[SIDE_OLD].slow_warmup);
    share_cpus(pairing);
    /* Both sides go on from the sample at which the last pair ended. */
    for (enum side side = 0; side < SIDE_COUNT && sides[side].sample_count > 1; side++)
        pairing->sampler->launcher->rotate(pairing->sampler->state, side, pairing->next_sample,
                                           sides[side].sample_count);
    bool ran = alternate(pairing, pair_length_next(pairing->sampler, typical_ns), pair, error);
    pairing->next_sample += sides[SIDE_NEW].inferences;
    return ran && (!pairing->sampler->has_prompts || alternate_prompts(pairing, pair, error));
}

static bool both_fit(const struct timed_side *first)
{
    return first->sampler->may_take_turns &&
           (optional_or(first->available_bytes, INFINITY) >
            MEMORY_MARGIN * values_first(&first->once, &peak_memory_metric));
}

static bool finish_alone(struct timed_side *timed, struct pair *pair, struct error *error)
{
    if (timed->sampler->has_prompts && !timed_side_prompt_alone(timed, ALONE_IN_A_PAIR_NS, error))
        return false;
    timed_side_count_launch(timed, pair);
    return true;
}

/* Only slow models: a quick one's level comes from running alone, which a start would disturb. */
static bool can_start_together(const struct pairing *pairing)
{
    bool can = pairing->sampler->may_start_together && pairing->have_fitted && can_slice(pairing);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        can &=
            pairing->sides[side].slow_warmup > 0 && pairing->sampler->traits[side].has_one_thread;
    return can;
}

static bool run_pair(struct pairing *pairing, enum side first, struct pair *pair,
                     struct error *error)
{
    struct timed_side *sides = pairing->sides;
    bool start_together = can_start_together(pairing);
    if ((start_together && !timed_side_start_ahead(&sides[!first], error)) ||
        (!start_together && pairing->have_fitted &&
         !timed_side_queue(&sides[first], &sides[!first], ALONE_IN_A_PAIR_NS, error)) ||
        !timed_side_start(&sides[first], ALONE_IN_A_PAIR_NS, error))
        return false;
    pairing->have_fitted = start_together || both_fit(&sides[first]);
    if (pairing->have_fitted)
        return timed_side_start(&sides[!first], ALONE_IN_A_PAIR_NS, error) &&
               take_turns(pairing, pair, error);
    timed_side_stop(&sides[!first]);
    if (!finish_alone(&sides[first], pair, error))
        return false;
    pairing->sampler->launcher->stop(pairing->sampler->state, first);
    return timed_side_start(&sides[!first], ALONE_IN_A_PAIR_NS, error) &&
           finish_alone(&sides[!first], pair, error);
}

static bool sample_pair(void *context, struct error *error)
{
    struct pairing *pairing = context;
    pair_list *pairs = &pairing->sampler->samples->pairs;
    int64_t start_ns = sampler_now_ns(pairing->sampler);
    struct pair pair = {0};
    enum slicing slicing = pairing->slicing;
    /* What fails on both sides should be reported for the side under test. */
    enum side first = pairs->count == 0 || random_next(&pairing->order) & 1 ? SIDE_NEW : SIDE_OLD;
    bool ran = run_pair(pairing, first, &pair, error);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        timed_side_describe(&pairing->sides[side], &pair);
        timed_side_stop(&pairing->sides[side]);
    }
    pair.duration_ns = (double)(sampler_now_ns(pairing->sampler) - start_ns);
    if (ran && pairing->slicing == slicing)
        *vector_push(pairs) = pair;
    else
        record_release(&pair_record, &pair);
    return ran;
}

/* A suspect cannot pass, so only more time can make its answer a useful one. */
static int64_t default_allowance_ns(size_t pairs, struct test_progress progress)
{
    return progress.suspect > 0 ? SUSPECT_MAX_TIME_NS
           : pairs < FEW_PAIRS  ? SLOW_MAX_TIME_NS
                                : DEFAULT_MAX_TIME_NS;
}

/*
 * Once the case has failed, its other metrics get half as many pairs again. Only the judge can say
 * that it has, since a waiver or a runtime's own memory may excuse a metric that is past its limit.
 */
static bool has_failed_long_ago(struct pairing *pairing, size_t pairs,
                                struct test_progress progress)
{
    if (progress.failed == 0 || pairing->failed_at == 0)
        pairing->failed_at = progress.failed > 0 ? pairs : 0;
    return progress.failed > 0 && 2 * pairs > 3 * pairing->failed_at &&
           pairing->sampler->launcher->has_check(pairing->sampler->state, STATUS_FAIL);
}

/* One more than can ever fail, so that the interval has a low end worth showing. */
static size_t wanted_pairs(const struct sampler *sampler)
{
    return MAX(WANTED_PAIRS, change_least_pairs(sampler->plan.false_alarms) + 1);
}

static bool is_finished(struct pairing *pairing, int64_t start_ns, size_t pairs)
{
    const struct sampler *sampler = pairing->sampler;
    size_t wanted = wanted_pairs(sampler);
    int64_t spent_ns = sampler_now_ns(sampler) - start_ns;
    if (sampler->max_time_ns && !sampler_next_fits(sampler, start_ns, pairs, sampler->max_time_ns))
        return true;
    if (sampler->is_answered)
        return sampler->is_answered(sampler->question, &sampler->samples->pairs);
    if (spent_ns < sampler->min_time_ns ||
        (pairs < wanted && spent_ns * (int64_t)wanted <= CHEAP_PAIRS_NS * (int64_t)pairs))
        return false;
    struct test_progress progress = test_plan_progress(&sampler->plan, &sampler->samples->pairs);
    if (progress.open == 0 || sampler->max_time_ns)
        return progress.open == 0;
    return has_failed_long_ago(pairing, pairs, progress) ||
           (pairs > wanted + 1 &&
            !sampler_next_fits(sampler, start_ns, pairs, default_allowance_ns(pairs, progress)));
}

/* As the pairs so far stand. Without max_time, a slow model gets its least pairs regardless. */
static int64_t most_left_ns(const struct sampler *sampler, int64_t start_ns)
{
    const pair_list *pairs = &sampler->samples->pairs;
    int64_t spent_ns = sampler_now_ns(sampler) - start_ns;
    if (sampler->max_time_ns)
        return sampler->max_time_ns - spent_ns;
    if (sampler->most_pairs && pairs->count)
        return spent_ns / (int64_t)pairs->count * (int64_t)sampler->most_pairs - spent_ns;
    size_t least = wanted_pairs(sampler) + 2;
    int64_t least_ns = pairs->count ? spent_ns / (int64_t)pairs->count * (int64_t)least : 0;
    int64_t allowance_ns =
        default_allowance_ns(pairs->count, test_plan_progress(&sampler->plan, pairs));
    return MAX(allowance_ns, MAX(least_ns, sampler->min_time_ns)) - spent_ns;
}

bool pairs_sample(const struct sampler *sampler, struct error *error)
{
    int64_t start_ns = sampler_now_ns(sampler);
    struct pairing pairing = {
        .sampler = sampler,
        .order = {sampler->seed},
        .sides = {{.sampler = sampler, .side = SIDE_NEW}, {.sampler = sampler, .side = SIDE_OLD}}};
    for (size_t pairs = 1; pairs <= MOST_PAIRS; pairs++) {
        if (pairs == 1 || progress_is_due())
            pair_progress_show(sampler, most_left_ns(sampler, start_ns));
        if (!sampler->launcher->attempt(sampler->state, sample_pair, &pairing, error))
            return false;
        /* Every pair so far may have been discarded. */
        if (sampler->samples->pairs.count > 0 && is_finished(&pairing, start_ns, pairs))
            break;
    }
    return true;
}
