/* Turns pairs of launches into the numbers that the sequential test takes, for any metric. */
#ifndef PERFGATE_ANALYZERS_STATS_PAIRED_H
#define PERFGATE_ANALYZERS_STATS_PAIRED_H

#include "analyzers/stats/change.h"
#include "records/gate.h"
#include "records/samples.h"

/* One of each for every pair that has the metric. */
struct paired_values {
    series log_ratios; /* positive is worse, whichever way the metric goes */
    series old_values;
    /* Of the means of all pairs but the worst, which a rare slow inference moves; or -INFINITY. */
    double log_mean_ratio;
    /* By how much other work's delay may still make the new side look worse; or better, if
     * negative. */
    double log_doubt;
    size_t slow_one_in; /* see records/comparison.h */
};

struct paired_values paired_values(const pair_list *pairs, const struct metric *metric);
void paired_values_release(struct paired_values *values);

/* As change_from_pairs(), but wide enough for the mean and for the doubt. */
struct change paired_change(const struct paired_values *values, double false_alarms);

/*
 * The statistics see every metric as a cost, which for a rate is its reciprocal. So a limit of 5%
 * on a fall in a rate is one of 5.26% on a rise in its cost.
 */
double cost_of(const struct metric *metric, double value);
double cost_limit(const struct metric *metric, double limit);
double limit_of_value(const struct metric *metric, double of_cost);

/* The cost of each value that is above zero. Free the items. */
series costs_of(const struct metric *metric, const series *values);

/* The value whose cost is the mean of theirs, or 0 for none. For a rate, that is the harmonic mean.
 */
double mean_of(const struct metric *metric, const double *values, size_t count);

/* How many of a launch's first values are still worse than its level; see warmup_length(). */
size_t warmup_of(const struct metric *metric, const series *values);

/* A launch's values after warm-up, borrowed from it. */
series steady_values(const struct launch_sample *launch, const struct metric *metric);

/* From a change of the cost back to one of the value itself. */
struct change change_of_value(const struct metric *metric, struct change of_cost);

/* A metric that the statistics must decide, and the limit on its value. */
struct tested_metric {
    const struct metric *metric;
    double limit;
};

/* What a compared case tests. */
struct test_plan {
    VECTOR(struct tested_metric) tests;
    double false_alarms; /* for each */
};

/* Shares out the case's chance of a false alarm. Either pointer may be NULL. Free `tests.items`. */
struct test_plan test_plan_for(const json_t *gates, const metric_list *declared,
                               bool is_language_model, double false_alarms);

/* Of the tested metrics: how many have failed, and for how many more pairs may change the answer.
 */
struct test_progress {
    size_t failed, open;
    size_t suspect; /* of the open ones, those whose mean is well past the limit */
};

struct test_progress test_plan_progress(const struct test_plan *plan, const pair_list *pairs);

#endif
