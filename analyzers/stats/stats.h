/* Summaries of samples, the end of warm-up, and intervals for a change. */
#ifndef PERFGATE_ANALYZERS_STATS_STATS_H
#define PERFGATE_ANALYZERS_STATS_STATS_H

#include "base/memory.h"

#include <stdbool.h>

typedef VECTOR(double) series;

/* These leave the values as they are, and give 0 for none. */
double stats_mean(const double *values, size_t count);
double stats_deviation(const double *values, size_t count); /* with n - 1 */
double stats_median(const double *values, size_t count);
double stats_quantile(const double *values, size_t count, double fraction); /* interpolated */

/* The point below which that much of Student's t distribution lies, for a probability over 0.5. */
double stats_t_quantile(double probability, double degrees_of_freedom);

/*
 * How many leading times are still slower than the level of the series' second half: at least
 * the first, and at most half. A single time has no warm-up.
 */
size_t warmup_length(const double *times, size_t count);

/* Whether the times have stopped falling. */
bool warmup_has_settled(const double *times, size_t count);

/* The limits on a change where the config sets none. */
#define DEFAULT_LATENCY_LIMIT 0.03
#define DEFAULT_MEMORY_LIMIT 0.05

/* A change as a fraction, so that 0.05 is 5% more. The ends are infinite without enough data. */
struct change {
    double estimate, low, high;
};

/* The logarithm of new over old, with zeros counted as the smallest unit. */
double log_ratio(double new_value, double old_value);

/*
 * From one log ratio for each independent pair. This is a 95% confidence sequence: it holds the
 * truth at every count at once, so sampling may stop whenever it likes.
 */
struct change change_from_pairs(const double *log_ratios, size_t count);

/*
 * The launches of one run against the medians of earlier runs: a 99.9% prediction interval that
 * allows for the spread between the launches, and for the drift between the runs.
 */
struct change change_from_stored(const double *launches, size_t launch_count, const double *runs,
                                 size_t run_count);

/* Whether the whole interval lies on one side of the limit. */
bool change_is_decided(struct change change, double limit);

#endif
