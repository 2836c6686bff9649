/* Signs that one median does not describe a series of times. */
#ifndef PERFGATE_ANALYZERS_STATS_SHAPE_H
#define PERFGATE_ANALYZERS_STATS_SHAPE_H

#include "analyzers/stats/stats.h"

/* Kendall's tau-b of the values against their order, and its two-sided p by the normal law. */
struct trend {
    double tau, p;
};

struct trend shape_trend(const double *values, size_t count);

/* The change from the first third to the last, or 0 unless the trend is sure and 5% or more. */
double shape_drift(const double *times, size_t count);

struct modes {
    double low, high, high_share;
};

/* Whether the times form two separate groups, 5% or more apart, with a fifth or more in each. */
bool shape_has_two_modes(const double *times, size_t count, struct modes *modes);

#endif
