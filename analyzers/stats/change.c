/* Changes between launches that did not take turns. */
#include "analyzers/stats/change.h"

#include <math.h>
#include <stdlib.h>

/* A normal model of drift is only roughly right, so a stored value is held to a stricter rate. */
static const double STORED_ERROR_RATE = 0.0005;

double log_ratio(double new_value, double old_value)
{
    return log(new_value / old_value);
}

static struct change unbounded(double log_estimate)
{
    return (struct change){expm1(log_estimate), -INFINITY, INFINITY};
}

struct moments {
    double mean, variance, count;
};

static struct moments of_logarithms(const series *values)
{
    double *logs = xcalloc(values->count, sizeof *logs);
    for (size_t i = 0; i < values->count; i++)
        logs[i] = log(values->items[i]);
    struct moments moments = {stats_mean(logs, values->count),
                              pow(stats_deviation(logs, values->count), 2), (double)values->count};
    free(logs);
    return moments;
}

struct change change_from_stored(const series *launches, const series *runs, double false_alarms)
{
    double estimate = log_ratio(stats_median(launches->items, launches->count),
                                stats_median(runs->items, runs->count));
    if (launches->count < 2 || runs->count == 0)
        return unbounded(estimate);

    /* A median varies pi/2 times as much as a mean. Runs differ no less than their launches do. */
    double from_launches = M_PI_2 * of_logarithms(launches).variance / (double)launches->count;
    double deviation = sqrt(fmax(from_launches, of_logarithms(runs).variance) *
                            (1 + M_PI_2 / (double)runs->count));
    double freedom = (double)(runs->count >= RUNS_TO_KNOW_DRIFT ? MIN(runs->count, launches->count)
                                                                : launches->count) -
                     1;
    return (struct change){
        expm1(estimate),
        expm1(estimate -
              deviation * stats_t_quantile(1 - fmin(false_alarms, STORED_ERROR_RATE), freedom)),
        expm1(estimate + deviation * stats_t_quantile(1 - FALSE_PASSES, freedom))};
}

double change_resolved_by(const series *runs)
{
    if (runs->count < RUNS_TO_KNOW_DRIFT)
        return INFINITY;
    double count = (double)runs->count,
           deviation = sqrt(of_logarithms(runs).variance * (1 + M_PI_2 / count));
    return expm1(deviation * (stats_t_quantile(1 - FALSE_PASSES, count - 1) +
                              stats_t_quantile(0.99, count - 1)));
}

struct change change_from_launches(const series *new_launches, const series *old_launches,
                                   double drift, double false_alarms)
{
    struct moments new = of_logarithms(new_launches), old = of_logarithms(old_launches);
    double estimate = new.mean - old.mean;
    if (new.count < 2 || old.count < 2)
        return unbounded(estimate);

    double new_part = new.variance / new.count, old_part = old.variance / old.count,
           variance = new_part + old_part;
    double freedom =
        variance > 0
            ? variance * variance /
                  (new_part * new_part / (new.count - 1) + old_part * old_part / (old.count - 1))
            : 1;
    double drift_variance = drift < 0 ? (new.variance + old.variance) / 2 : drift * drift;
    return (struct change){
        expm1(estimate),
        expm1(estimate -
              sqrt(variance + drift_variance) * stats_t_quantile(1 - false_alarms, freedom)),
        expm1(estimate + sqrt(variance) * stats_t_quantile(1 - FALSE_PASSES, freedom))};
}
