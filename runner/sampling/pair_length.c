#include "runner/sampling/pair_length.h"

/* A pair holds this many inferences, so that it has its share of a slow one in so many. */
enum { QUICK_INFERENCES = 20, SLOW_INFERENCES = 4, MOST_STRETCH = 16, MOST_IN_A_TURN = 1000 };
/* Past these, a model whose inferences all take alike gets only two, and only one. */
static const double VERY_SLOW_NS = 200e6, SLOWEST_NS = 500e6;
static const double UNEVEN = 1.15, GROSS = 1.25;
#define TURN_NS (4 * NS_PER_MS)
#define LONGEST_STRETCHED_NS (3 * NS_PER_S)

struct range {
    double least, most;
};

static struct range range_of(const struct pair *pair, enum side side)
{
    const series *turns = values_of(&pair->sides[side].values, &latency_metric);
    return (struct range){stats_quantile(turns->items, turns->count, 0),
                          stats_quantile(turns->items, turns->count, 1)};
}

/* Only the first pair is sure to be long enough to tell. */
static size_t inferences_of_slow(const struct sampler *sampler, double slower_ns)
{
    const pair_list *pairs = &sampler->samples->pairs;
    if (pairs->count == 0)
        return SLOW_INFERENCES;
    struct range new = range_of(pairs->items, SIDE_NEW), old = range_of(pairs->items, SIDE_OLD);
    if (new.least > GROSS * old.most)
        return 1;
    bool is_uneven = new.most > UNEVEN *new.least || old.most > UNEVEN *old.least;
    return is_uneven || slower_ns < VERY_SLOW_NS ? SLOW_INFERENCES : slower_ns < SLOWEST_NS ? 2 : 1;
}

/*
 * If the mean is past a limit while many pairs are not, the slow inferences are too rare for each
 * pair to hold one. Pairs then grow, to twice their length for every second one.
 */
static size_t stretch_for_rare_slowness(const struct sampler *sampler, bool is_quick)
{
    const pair_list *pairs = &sampler->samples->pairs;
    size_t most = 1;
    for (size_t i = 0; i < sampler->plan.tests.count; i++) {
        struct tested_metric test = sampler->plan.tests.items[i];
        struct paired_values values = paired_values(pairs, test.metric);
        const series *ratios = &values.log_ratios;
        double level = log1p(cost_limit(test.metric, test.limit)), mean = values.log_mean_ratio;
        if (mean > level && mean > level / 2 + stats_median(ratios->items, ratios->count))
            most = MOST_STRETCH;
        else if (is_quick && mean > 2 * level &&
                 stats_quantile(ratios->items, ratios->count, 0.1) < level / 2)
            most = MAX(most, SLOW_INFERENCES);
        paired_values_release(&values);
    }
    return MIN((size_t)1 << MIN(pairs->count / 2, 8), most);
}

struct pair_length pair_length_next(const struct sampler *sampler,
                                    const double typical_ns[SIDE_COUNT])
{
    const struct side_traits *traits = sampler->traits;
    double both_ns = fmax(typical_ns[SIDE_NEW] + typical_ns[SIDE_OLD], 1),
           slower_ns = fmax(typical_ns[SIDE_NEW], typical_ns[SIDE_OLD]);
    size_t inferences = !traits[SIDE_NEW].stays_loaded || !traits[SIDE_OLD].stays_loaded ? 1
                        : slower_ns < SLOW_INFERENCE_NS ? QUICK_INFERENCES
                                                        : inferences_of_slow(sampler, slower_ns);
    double usual_ns = fmax(TURNS_IN_A_PAIR_NS, (double)inferences * both_ns);
    size_t stretch = stretch_for_rare_slowness(sampler, slower_ns < SLOW_INFERENCE_NS);
    while (stretch > SLOW_INFERENCES && (double)stretch * usual_ns > LONGEST_STRETCHED_NS)
        stretch /= 2;
    /* The rest of a pair's share of max_time goes to loading and warming up. */
    int64_t longest_ns = MIN(sampler_share_of_time(sampler, INT64_MAX, 3 * WANTED_PAIRS / 2),
                             MIN(traits[SIDE_NEW].timeout_ns, traits[SIDE_OLD].timeout_ns) / 4);
    return (struct pair_length){
        .inferences =
            (size_t)fmax(fmin((double)(stretch * inferences), (double)longest_ns / both_ns), 1),
        .in_a_turn = (size_t)fmin(ceil(TURN_NS / fmax(slower_ns, 1)), MOST_IN_A_TURN),
        .time_ns = (int64_t)stretch * TURNS_IN_A_PAIR_NS,
        .longest_ns = longest_ns,
        .spared_ns = (int64_t)fmax(usual_ns - fmax((double)longest_ns, both_ns), 0)};
}
