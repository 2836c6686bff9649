#include "analyzers/stats/stats.h"

#include <math.h>
#include <stdlib.h>

static const double PAIRS_ERROR_RATE = 0.05;
static const double STORED_ERROR_RATE = 0.001;

/* With fewer pairs than this, a lucky run of near-equal values would pass for certainty. */
enum { LEAST_PAIRS = 5 };

double log_ratio(double new_value, double old_value)
{
    return log(fmax(new_value, 1) / fmax(old_value, 1));
}

static struct change around(double log_estimate, double radius)
{
    if (!isfinite(radius))
        return (struct change){expm1(log_estimate), -INFINITY, INFINITY};
    return (struct change){expm1(log_estimate), expm1(log_estimate - radius),
                           expm1(log_estimate + radius)};
}

/*
 * The t-test's likelihood ratio, averaged over a standard normal effect size, is a martingale
 * whatever the variance. The interval holds each mean at which it stays below 1 / error rate.
 */
struct change change_from_pairs(const double *log_ratios, size_t count)
{
    double mean = stats_mean(log_ratios, count), n = (double)count;
    if (count < LEAST_PAIRS)
        return around(mean, INFINITY);
    double root = pow(PAIRS_ERROR_RATE * PAIRS_ERROR_RATE / (n + 1), 1 / n);
    double deviation = stats_deviation(log_ratios, count) * sqrt((n - 1) / n);
    return around(mean, deviation * sqrt((n + 1) * (1 - root) / (root * (n + 1) - 1)));
}

static double log_variance(const double *values, size_t count)
{
    double *logs = xcalloc(count, sizeof *logs);
    for (size_t i = 0; i < count; i++)
        logs[i] = log_ratio(values[i], 1);
    double deviation = stats_deviation(logs, count);
    free(logs);
    return deviation * deviation;
}

struct change change_from_stored(const double *launches, size_t launch_count, const double *runs,
                                 size_t run_count)
{
    double estimate =
        log_ratio(stats_median(launches, launch_count), stats_median(runs, run_count));
    if (launch_count < 2 || run_count == 0)
        return around(estimate, INFINITY);

    /* A median varies pi/2 times as much as a mean. Runs differ no less than their launches do. */
    double from_launches = M_PI_2 * log_variance(launches, launch_count) / (double)launch_count;
    double from_drift = log_variance(runs, run_count);
    double variance = fmax(from_launches, from_drift) * (1 + M_PI_2 / (double)run_count);
    size_t samples = run_count >= LEAST_PAIRS ? MIN(run_count, launch_count) : launch_count;
    double t = stats_t_quantile(1 - STORED_ERROR_RATE / 2, (double)(samples - 1));
    return around(estimate, t * sqrt(variance));
}

bool change_is_decided(struct change change, double limit)
{
    return change.low > limit || change.high <= limit;
}
