#include "runner/sampling/pair_length.h"

/*
 * A pair holds this many inferences, so that it has its share of a slow one in so many. Between the
 * two, it holds as many as fill SIDE_IN_A_PAIR_NS.
 */
enum { QUICK_INFERENCES = 20, SLOW_INFERENCES = 4, MOST_STRETCH = 16, MOST_IN_A_TURN = 1000 };
static const double SIDE_IN_A_PAIR_NS = 400e6;
/* From this length on, a model whose inferences all take alike gets half as many. */
static const double VERY_SLOW_NS = 200e6;
static const double UNEVEN = 1.15, GROSS = 1.25, MOST_FOR_A_TIGHT_LIMIT = 2;
#define LONGEST_STRETCHED_NS (3 * NS_PER_S)

/*
 * A core's speed can change within a millisecond, so shorter turns cancel more noise. But each
 * starts with the other side's data in the caches, so they are only as short as the limit needs.
 */
static const double SHORTEST_TURN_NS = 100e3, USUAL_TURN_NS = 750e3, LONGEST_SLICE_NS = 6e6;

/*
 * A phone's governor takes short turns for a light load. It then gives a slower model higher
 * clocks, which hides a part of the change. It follows a load within two of its windows of 20 ms.
 */
static const double LONG_TURN_NS = 100e6, GOVERNOR_FOLLOWS_NS = 40e6;
enum { LONG_TURNS_IN_A_PAIR = 4, MOST_IN_A_LONG_TURN = 10000 };

static double tightest_limit(const struct sampler *sampler)
{
    double limit = latency_metric.default_limit;
    for (size_t i = 0; i < sampler->plan.tests.count; i++) {
        const struct tested_metric *test = &sampler->plan.tests.items[i];
        if ((test->metric->sampled == EACH_INFERENCE && !test->metric->is_declared) ||
            test->metric->quantile_of)
            limit = fmin(limit, test->limit);
    }
    return limit;
}

/* Of the default limit; at most 1. */
static double limit_share(const struct sampler *sampler)
{
    return tightest_limit(sampler) / latency_metric.default_limit;
}

static double turn_ns(const struct sampler *sampler, double slower_ns)
{
    double usual_ns = fmin(USUAL_TURN_NS * fmax(slower_ns / VERY_SLOW_NS, 1), LONGEST_SLICE_NS);
    return fmax(usual_ns * limit_share(sampler), SHORTEST_TURN_NS);
}

enum { LEAST_TO_STAGGER = 10 };
static const double HEAD_START = 0.01, HEAD_START_FOR_WEIGHTS = 0.02; /* of the turns */

struct range {
    double least, most;
};

/* Of new over old, turn by turn, which leaves out what the machine did to both. */
static struct range ratios_in(const struct pair *pair)
{
    const series *new = values_of(&pair->sides[SIDE_NEW].values, &latency_metric),
                 *old = values_of(&pair->sides[SIDE_OLD].values, &latency_metric);
    struct range range = {INFINITY, 0};
    for (size_t i = 0; i < MIN(new->count, old->count); i++) {
        range.least = fmin(range.least, new->items[i] / old->items[i]);
        range.most = fmax(range.most, new->items[i] / old->items[i]);
    }
    return range;
}

/* A pass has to rule out that some inferences are slow, and a failure does not. */
static size_t inferences_of_model(const struct sampler *sampler, double slower_ns)
{
    const pair_list *pairs = &sampler->samples->pairs;
    size_t usual =
        (size_t)fmin(fmax(SIDE_IN_A_PAIR_NS / slower_ns, SLOW_INFERENCES), QUICK_INFERENCES);
    if (slower_ns < SLOW_INFERENCE_NS)
        return usual;
    bool is_uneven = pairs->count == 0;
    double least = INFINITY;
    for (size_t i = 0; i < pairs->count; i++) {
        struct range ratios = ratios_in(&pairs->items[i]);
        is_uneven |= ratios.most > UNEVEN * ratios.least;
        least = fmin(least, ratios.least);
    }
    if (pairs->count > 0 && least > GROSS)
        return 1;
    if (is_uneven)
        return usual;
    struct paired_values values = paired_values(pairs, &latency_metric);
    bool is_failing = stats_quantile(values.log_ratios.items, values.log_ratios.count, 0) >
                      log1p(tightest_limit(sampler));
    paired_values_release(&values);
    return usual >> (is_failing + (slower_ns >= VERY_SLOW_NS));
}

/*
 * If the mean is past a limit while the usual pair is not, the slow inferences are too rare for
 * each pair to hold one. Pairs then grow, to twice their length for every second one.
 */
static size_t stretch_for_rare_slowness(const struct sampler *sampler)
{
    const pair_list *pairs = &sampler->samples->pairs;
    size_t most = 1;
    for (size_t i = 0; i < sampler->plan.tests.count; i++) {
        struct tested_metric test = sampler->plan.tests.items[i];
        struct paired_values values = paired_values(pairs, test.metric);
        const series *ratios = &values.log_ratios;
        double level = log1p(cost_limit(test.metric, test.limit)), mean = values.log_mean_ratio;
        double usual = stats_median(ratios->items, ratios->count);
        if (mean > level && usual < level && mean > usual + level / 2)
            most = MOST_STRETCH;
        paired_values_release(&values);
    }
    return MIN((size_t)1 << MIN(pairs->count / 2, 8), most);
}

static double slower_of(const double typical_ns[SIDE_COUNT])
{
    return fmax(typical_ns[SIDE_NEW], typical_ns[SIDE_OLD]);
}

/* A pair that a short max_time cuts keeps room for one turn of each side. */
static void lengthen_turns(struct pair_length *length, double slower_ns, size_t stretch)
{
    double each_turn_ns = fmin(LONG_TURN_NS, (double)length->longest_ns / 2),
           lead_in_ns = GOVERNOR_FOLLOWS_NS * each_turn_ns / LONG_TURN_NS;
    double count = fmin(ceil(each_turn_ns / fmax(slower_ns, 1)), MOST_IN_A_LONG_TURN);
    length->in_a_turn = MAX(length->in_a_turn, (size_t)count);
    /* Beside a very slow inference the rise is slight, and a whole one to drop is dear. */
    if (slower_ns < VERY_SLOW_NS)
        length->lead_in = (size_t)fmin(ceil(lead_in_ns / fmax(slower_ns, 1)), MOST_IN_A_LONG_TURN);
    double pair_ns =
        fmin((double)stretch * LONG_TURNS_IN_A_PAIR * LONG_TURN_NS, LONGEST_STRETCHED_NS);
    length->time_ns = MAX(length->time_ns, (int64_t)pair_ns);
    length->spared_ns =
        MAX(length->spared_ns, LONG_TURNS_IN_A_PAIR * (int64_t)LONG_TURN_NS - length->longest_ns);
}

/* As many as it would take to reach both the inferences and the time, at the typical speed. */
static size_t count_rounds(const struct sampler *sampler, const struct pair_length *length,
                           const double typical_ns[SIDE_COUNT])
{
    double round_ns = 1, fewest = INFINITY;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double count = sampler->traits[side].stays_loaded ? (double)length->in_a_turn : 1;
        round_ns += count * typical_ns[side];
        fewest = fmin(fewest, count);
    }
    double wanted = fmax((double)length->inferences / fewest, (double)length->time_ns / round_ns);
    return (size_t)fmax(ceil(fmin(wanted, (double)length->longest_ns / round_ns)), 1);
}

static struct pair_length length_for(const struct sampler *sampler,
                                     const double typical_ns[SIDE_COUNT], size_t inferences,
                                     size_t stretch)
{
    const struct side_traits *traits = sampler->traits;
    double both_ns = fmax(typical_ns[SIDE_NEW] + typical_ns[SIDE_OLD], 1),
           slower_ns = slower_of(typical_ns);
    /* Under a tight limit, the noise of the turns outweighs that of the launches. */
    double turns_ns =
        TURNS_IN_A_PAIR_NS * fmin(1 / sqrt(limit_share(sampler)), MOST_FOR_A_TIGHT_LIMIT);
    double usual_ns = fmax(turns_ns, (double)inferences * both_ns);
    while (stretch > SLOW_INFERENCES && (double)stretch * usual_ns > LONGEST_STRETCHED_NS)
        stretch /= 2;
    /* The rest of a pair's share of max_time goes to loading and warming up. */
    int64_t longest_ns = MIN(sampler_share_of_time(sampler, INT64_MAX, 3 * WANTED_PAIRS / 2),
                             MIN(traits[SIDE_NEW].timeout_ns, traits[SIDE_OLD].timeout_ns) / 4);
    double fitting = fmax((double)longest_ns / both_ns, 1),
           each_turn_ns = turn_ns(sampler, slower_ns);
    double in_slices = slower_ns < 2 * each_turn_ns
                           ? 0
                           : floor(fmin(round((double)stretch * usual_ns / both_ns), fitting));
    struct pair_length length = {
        .inferences = (size_t)fmin((double)(stretch * inferences), fitting),
        .in_a_turn = (size_t)fmin(ceil(each_turn_ns / fmax(slower_ns, 1)), MOST_IN_A_TURN),
        .in_slices = (size_t)in_slices,
        .slice_ns = (int64_t)each_turn_ns,
        .time_ns = (int64_t)((double)stretch * turns_ns),
        .longest_ns = longest_ns,
        .spared_ns = (int64_t)fmax(usual_ns - fmax((double)longest_ns, both_ns), 0)};
    if (sampler->needs_long_turns &&
        (traits[SIDE_NEW].stays_loaded || traits[SIDE_OLD].stays_loaded))
        lengthen_turns(&length, slower_ns, stretch);
    length.rounds = count_rounds(sampler, &length, typical_ns);
    return length;
}

/*
 * A side that runs just behind the other finds the code, and any weights that they share, in the
 * caches. That would hide a small slowdown. Half an inference apart, neither gains; but a head
 * start also meets another moment of the machine, so among few inferences it stays small.
 */
static size_t head_start(const struct pair_length *length, const double typical_ns[SIDE_COUNT],
                         double share)
{
    double inferences = length->is_staggered ? 0.5 : share * (double)length->in_slices;
    return (size_t)round(inferences * stats_mean(typical_ns, SIDE_COUNT) /
                         (double)length->slice_ns);
}

struct pair_length pair_length_next(const struct sampler *sampler,
                                    const double typical_ns[SIDE_COUNT])
{
    bool stay_loaded =
        sampler->traits[SIDE_NEW].stays_loaded && sampler->traits[SIDE_OLD].stays_loaded;
    struct pair_length length = length_for(
        sampler, typical_ns, stay_loaded ? inferences_of_model(sampler, slower_of(typical_ns)) : 1,
        stretch_for_rare_slowness(sampler));
    length.is_staggered = length.in_slices >= LEAST_TO_STAGGER;
    length.head_start = head_start(&length, typical_ns,
                                   sampler->shares_weights ? HEAD_START_FOR_WEIGHTS : HEAD_START);
    return length;
}

struct pair_length pair_length_of_prompts(const struct sampler *sampler,
                                          const double prompt_ns[SIDE_COUNT], double refills_ns)
{
    struct pair_length length = length_for(sampler, prompt_ns, 1, 1);
    double both_ns = prompt_ns[SIDE_NEW] + prompt_ns[SIDE_OLD],
           timed_share = both_ns / fmax(both_ns + refills_ns, 1);
    length.in_slices = (size_t)ceil((double)length.in_slices * timed_share);
    length.in_a_turn = (size_t)fmax(ceil((double)length.in_a_turn * timed_share), 1);
    length.rounds = (size_t)ceil((double)length.rounds * timed_share);
    length.lead_in = (size_t)((double)length.lead_in * timed_share);
    length.head_start = head_start(&length, prompt_ns, HEAD_START);
    return length;
}
