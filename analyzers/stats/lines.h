/*
 * Least-squares fits to any stretch of a series, from running totals. Levels are relative to the
 * first value. A cost is the squared error, in standard errors, plus a price for any slope.
 */
#ifndef PERFGATE_ANALYZERS_STATS_LINES_H
#define PERFGATE_ANALYZERS_STATS_LINES_H

#include <stddef.h>

enum { SHORTEST_SLOPE = 12 };

/* Weighted by precision, with x for the position and y for the value. */
struct totals {
    double weight, x, y, xx, xy, yy;
};

/* One entry more than there are values. The caller frees them. */
struct totals *totals_accumulate(const double *values, size_t count, const double *deviations,
                                 double persistence);

struct line {
    double cost;
    double middle, level, slope;
    double weight, spread;
};

/* It is level unless a slope pays its price. Takes constant time. */
struct line line_fit(const struct totals *totals, size_t first, size_t end);
double line_level(struct line line, double position);
double line_variance(struct line line, double position);

/* Level up to the foot, sloping to the top, and level again. Either level part may be empty. */
struct ramp {
    double cost;
    size_t foot, top;
    double before, after;
};

/* For a stretch of SHORTEST_SLOPE or more. Takes linear time. */
struct ramp ramp_fit(const struct totals *totals, size_t first, size_t end);

#endif
