/* Summaries of samples, and the end of warm-up. */
#ifndef PERFGATE_ANALYZERS_STATS_STATS_H
#define PERFGATE_ANALYZERS_STATS_STATS_H

#include "base/memory.h"
#include "base/series.h"

#include <stdbool.h>

void stats_sort(double *values, size_t count);

/* These leave the values as they are, and give 0 for none. */
double stats_mean(const double *values, size_t count);
double stats_deviation(const double *values, size_t count); /* with n - 1 */
double stats_median(const double *values, size_t count);
double stats_quantile(const double *values, size_t count, double fraction); /* interpolated */

/* The median of the means of every two (Hodges and Lehmann): nearly as exact as a mean, robust. */
double stats_centre(const double *values, size_t count);

struct weighted {
    double value, weight;
};

typedef VECTOR(struct weighted) weighted_list;

/* The value with half of the weight on each side, or `fallback` for none. Empties the list. */
double weighted_median_and_release(weighted_list *list, double fallback);

/* The point below which that much of Student's t distribution lies, for a probability over 0.5. */
double stats_t_quantile(double probability, double degrees_of_freedom);

/*
 * How many leading times are still slower than the level of the series' second half: at least
 * the first, and at most half. A single time has no warm-up.
 */
size_t warmup_length(const double *times, size_t count);

/* Whether the times have stopped falling. */
bool warmup_has_settled(const double *times, size_t count);

#endif
