#include "analyzers/stats/paired.h"

#include <stdlib.h>

enum { LEAST_FOR_A_CENTRE = 5 };
/* A failure's interval should not print as starting at the very limit. */
static const double VISIBLE_MARGIN = 0.0005;
/* With this many expected, two or more come 95 times in 100. */
static const double EXPECTED_TO_SEE_TWO = 4.75;
static const double MOST_DOUBT = 0.99;
static const double BESIDE_THE_LIMIT = 0.1; /* of the limit */

double cost_of(const struct metric *metric, double value)
{
    return metric->better == LOWER_IS_BETTER ? value : 1 / value;
}

series costs_of(const struct metric *metric, const series *values)
{
    series costs = {0};
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i] > 0)
            *vector_push(&costs) = cost_of(metric, values->items[i]);
    }
    return costs;
}

double cost_limit(const struct metric *metric, double limit)
{
    return metric->better == LOWER_IS_BETTER ? limit : limit < 1 ? limit / (1 - limit) : INFINITY;
}

double limit_of_value(const struct metric *metric, double of_cost)
{
    return metric->better == LOWER_IS_BETTER || isinf(of_cost) ? of_cost : of_cost / (1 + of_cost);
}

struct change change_of_value(const struct metric *metric, struct change of_cost)
{
    if (metric->better == LOWER_IS_BETTER)
        return of_cost;
    /* Subtracting from zero gives no negative zero. */
    return (struct change){0 - limit_of_value(metric, of_cost.estimate),
                           0 - limit_of_value(metric, of_cost.high),
                           0 - limit_of_value(metric, of_cost.low)};
}

double mean_of(const struct metric *metric, const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += cost_of(metric, values[i]);
    return count > 0 ? cost_of(metric, sum / (double)count) : 0;
}

size_t warmup_of(const struct metric *metric, const series *values)
{
    series costs = costs_of(metric, values);
    size_t length = warmup_length(costs.items, costs.count);
    free(costs.items);
    return length;
}

series steady_values(const struct launch_sample *launch, const struct metric *metric)
{
    const series *values = values_of(&launch->values, metric);
    size_t warmup = warmup_of(metric, values);
    return (series){.items = warmup ? values->items + warmup : values->items,
                    .count = values->count - warmup};
}

/* For one value of each side, or for turns that are not counted in inferences. */
static void add_by_turns(struct paired_values *all, const series *new, const series *old,
                         const struct metric *metric)
{
    series ratios = {0};
    for (size_t i = 0; i < MIN(new->count, old->count); i++) {
        if (new->items[i] > 0 && old->items[i] > 0)
            *vector_push(&ratios) =
                log_ratio(cost_of(metric, new->items[i]), cost_of(metric, old->items[i]));
    }
    if (ratios.count > 0) {
        /* Among a few turns, only the median ignores one that was preempted. */
        *vector_push(&all->log_ratios) =
            (ratios.count < LEAST_FOR_A_CENTRE ? stats_median : stats_centre)(ratios.items,
                                                                              ratios.count);
        *vector_push(&all->old_values) = stats_median(old->items, old->count);
    }
    free(ratios.items);
}

struct side_total {
    double cost, inferences;
};

/* Nothing, unless each turn has its value and its count. Turns of prompts are all alike. */
static struct side_total total_of(const struct pair_side *side, const struct metric *metric)
{
    const series *turns = values_of(&side->values, metric), *counts = &side->turn_inferences;
    struct side_total total = {0};
    for (size_t i = 0; i < turns->count && (metric->is_of_prompt || turns->count == counts->count);
         i++) {
        double count = metric->is_of_prompt ? 1 : counts->items[i];
        if (!(turns->items[i] > 0 && count > 0))
            return (struct side_total){0};
        total.cost += count * cost_of(metric, turns->items[i]);
        total.inferences += count;
    }
    return total;
}

/* Over the pairs that have means. */
struct pooled {
    double costs[SIDE_COUNT], worst_costs[SIDE_COUNT];
    double doubt, inferences, longest;
    size_t pairs;
};

static void add_pair(struct paired_values *all, struct pooled *pooled, const struct pair *pair,
                     const struct metric *metric)
{
    const struct pair_side *sides = pair->sides;
    struct side_total new = total_of(&sides[SIDE_NEW], metric),
                      old = total_of(&sides[SIDE_OLD], metric);
    if (metric->sampled != EACH_INFERENCE || new.inferences == 0 || old.inferences == 0) {
        add_by_turns(all, values_of(&sides[SIDE_NEW].values, metric),
                     values_of(&sides[SIDE_OLD].values, metric), metric);
        return;
    }
    double new_mean = new.cost / new.inferences, old_mean = old.cost / old.inferences;
    *vector_push(&all->log_ratios) = log_ratio(new_mean, old_mean);
    *vector_push(&all->old_values) = cost_of(metric, old_mean);

    double costs[SIDE_COUNT] = {new.cost, old_mean *new.inferences};
    bool is_worst =
        pooled->pairs++ == 0 || costs[SIDE_NEW] - costs[SIDE_OLD] >
                                    pooled->worst_costs[SIDE_NEW] - pooled->worst_costs[SIDE_OLD];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        pooled->costs[side] += is_worst ? pooled->worst_costs[side] : costs[side];
        pooled->worst_costs[side] = is_worst ? costs[side] : pooled->worst_costs[side];
    }
    if (!metric->is_declared)
        pooled->doubt += log1p(-fmin(sides[SIDE_OLD].doubt_share, MOST_DOUBT)) -
                         log1p(-fmin(sides[SIDE_NEW].doubt_share, MOST_DOUBT));
    pooled->inferences += new.inferences;
    pooled->longest = fmax(pooled->longest, new.inferences);
}

struct paired_values paired_values(const pair_list *pairs, const struct metric *metric)
{
    struct paired_values all = {0};
    struct pooled pooled = {0};
    for (size_t i = 0; i < MIN(pairs->count, MOST_PAIRS); i++)
        add_pair(&all, &pooled, &pairs->items[i], metric);
    /* One bad pair may be a cold start, so it takes two to show that something recurs. */
    all.log_mean_ratio =
        pooled.pairs > 1 ? log_ratio(pooled.costs[SIDE_NEW], pooled.costs[SIDE_OLD]) : -INFINITY;
    all.log_doubt = pooled.doubt / (double)MAX(pooled.pairs, 1);
    /* One that comes on a count needs a launch that long. One that comes by chance must come twice.
     */
    double rarest = fmin(pooled.longest, fmax(pooled.inferences / EXPECTED_TO_SEE_TWO, 1));
    all.slow_one_in = (size_t)fmin(rarest, UINT32_MAX);
    return all;
}

struct change paired_change(const struct paired_values *values, double false_alarms)
{
    struct change change =
        change_from_pairs(values->log_ratios.items, values->log_ratios.count, false_alarms);
    if (values->log_doubt > 0 && isfinite(change.low))
        change.low = expm1(log1p(change.low) - values->log_doubt);
    if (values->log_doubt < 0)
        change.high = expm1(log1p(change.high) - values->log_doubt);
    change.high = fmax(change.high, expm1(values->log_mean_ratio));
    return change;
}

void paired_values_release(struct paired_values *values)
{
    free(values->log_ratios.items);
    free(values->old_values.items);
    *values = (struct paired_values){0};
}

struct test_plan test_plan_for(const json_t *gates, const metric_list *declared,
                               bool is_language_model, double false_alarms)
{
    struct test_plan plan = {0};
    metric_list metrics = gateable_metrics(gates, declared);
    for (size_t i = 0; i < metrics.count; i++) {
        struct gate gate = gate_find(gates, metrics.items[i]->name);
        if (gate_applies(&gate, metrics.items[i], is_language_model) &&
            gate_is_tested(&gate, metrics.items[i]))
            *vector_push(&plan.tests) =
                (struct tested_metric){metrics.items[i], gate_limit(&gate, metrics.items[i])};
    }
    free(metrics.items);
    plan.false_alarms = false_alarms / (double)MAX(plan.tests.count, 1);
    return plan;
}

/* So close to the limit, and so surely, that neither answer would say more than the warning. */
static bool sits_at(const struct paired_values *values, double level, double false_alarms)
{
    const series *ratios = &values->log_ratios;
    double margin = BESIDE_THE_LIMIT * level - fabs(values->log_doubt);
    return values->log_mean_ratio <= level + margin &&
           change_is_below(ratios->items, ratios->count, level + margin) &&
           change_is_above(ratios->items, ratios->count, level - margin, false_alarms);
}

/* A pass comes sooner than an improvement can be stated and explained, by a few pairs. */
static bool is_a_gain_in_the_making(const series *ratios, double level, double false_alarms)
{
    return ratios->count > 0 && stats_quantile(ratios->items, ratios->count, 1) < -level &&
           !change_is_improvement(ratios->items, ratios->count, false_alarms);
}

struct test_progress test_plan_progress(const struct test_plan *plan, const pair_list *pairs)
{
    struct test_progress progress = {0};
    for (size_t i = 0; i < plan->tests.count; i++) {
        struct tested_metric test = plan->tests.items[i];
        struct paired_values values = paired_values(pairs, test.metric);
        const series *ratios = &values.log_ratios;
        double level = log1p(cost_limit(test.metric, test.limit));
        bool fails =
            change_is_above(ratios->items, ratios->count,
                            level + fmin(VISIBLE_MARGIN, level / 50) + fmax(values.log_doubt, 0),
                            plan->false_alarms);
        bool passes =
            ratios->count == 0 ||
            (values.log_mean_ratio <= level &&
             change_is_below(ratios->items, ratios->count, level + fmin(values.log_doubt, 0))) ||
            sits_at(&values, level, plan->false_alarms);
        progress.failed += fails;
        progress.open +=
            (!fails && !passes) || (metric_leads(test.metric) &&
                                    is_a_gain_in_the_making(ratios, level, plan->false_alarms));
        progress.suspect += !fails && !passes && values.log_mean_ratio > AT_THE_LIMIT * level;
        paired_values_release(&values);
    }
    return progress;
}
