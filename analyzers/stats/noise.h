/* How much a series scatters from one value to the next, whatever its steps and outliers. */
#ifndef PERFGATE_ANALYZERS_STATS_NOISE_H
#define PERFGATE_ANALYZERS_STATS_NOISE_H

#include <stddef.h>

/*
 * A deviation for each value: never 0, and constant in stretches of ten or more. The values are
 * logarithms, or else scaled to about 1. The caller frees the result.
 */
double *noise_deviations(const double *values, size_t count);

/* How many times more a long mean varies than the deviations suggest: 1 or more. */
double noise_persistence(const double *errors, const double *deviations, size_t count);

/* Replace lone values and pairs that lie far from their neighbours. Three in a row stay. */
void noise_remove_outliers(double *values, const double *deviations, size_t count);

#endif
