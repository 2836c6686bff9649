/* The smallest changes that count as a trend. */
#ifndef PERFGATE_ANALYZERS_TRENDS_TREND_LIMITS_H
#define PERFGATE_ANALYZERS_TRENDS_TREND_LIMITS_H

/* As fractions. Anything smaller is fitted, but not reported. */
struct trend_limits {
    double least_step, least_creep;
};

#define USUAL_TREND_LIMITS ((struct trend_limits){.least_step = 0.01, .least_creep = 0.03})

#endif
