#include "analyzers/stats/paired.h"

#include <stdlib.h>

enum { LEAST_FOR_A_CENTRE = 5 };
/* A failure's interval should not print as starting at the very limit. */
static const double VISIBLE_MARGIN = 0.0005;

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

size_t warmup_of(const struct metric *metric, const series *values)
{
    series costs = costs_of(metric, values);
    size_t length = warmup_length(costs.items, costs.count);
    free(costs.items);
    return length;
}

static void add_pair(struct paired_values *all, const struct pair *pair,
                     const struct metric *metric)
{
    const series *new = values_of(&pair->sides[SIDE_NEW].values, metric),
                 *old = values_of(&pair->sides[SIDE_OLD].values, metric);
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

struct paired_values paired_values(const pair_list *pairs, const struct metric *metric)
{
    struct paired_values all = {0};
    for (size_t i = 0; i < MIN(pairs->count, MOST_PAIRS); i++)
        add_pair(&all, &pairs->items[i], metric);
    return all;
}

void paired_values_release(struct paired_values *values)
{
    free(values->log_ratios.items);
    free(values->old_values.items);
    *values = (struct paired_values){0};
}

struct test_plan test_plan_for(const json_t *gates, const metric_list *declared,
                               double false_alarms)
{
    struct test_plan plan = {0};
    metric_list metrics = gateable_metrics(gates, declared);
    for (size_t i = 0; i < metrics.count; i++) {
        struct gate gate = gate_find(gates, metrics.items[i]->name);
        if (gate_is_tested(&gate, metrics.items[i]))
            *vector_push(&plan.tests) =
                (struct tested_metric){metrics.items[i], gate_limit(&gate, metrics.items[i])};
    }
    free(metrics.items);
    plan.false_alarms = false_alarms / (double)MAX(plan.tests.count, 1);
    return plan;
}

static bool is_decided(struct tested_metric test, const pair_list *pairs, double false_alarms)
{
    struct paired_values values = paired_values(pairs, test.metric);
    const series *ratios = &values.log_ratios;
    double limit = cost_limit(test.metric, test.limit);
    bool decided =
        ratios->count == 0 ||
        (change_is_decided(ratios->items, ratios->count, limit, false_alarms) &&
         change_is_decided(ratios->items, ratios->count, limit + VISIBLE_MARGIN, false_alarms));
    paired_values_release(&values);
    return decided;
}

bool test_plan_is_decided(const struct test_plan *plan, const pair_list *pairs)
{
    for (size_t i = 0; i < plan->tests.count; i++) {
        if (!is_decided(plan->tests.items[i], pairs, plan->false_alarms))
            return false;
    }
    return true;
}
