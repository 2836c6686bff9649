#include "analyzers/stats/shape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NOTABLE_CHANGE = 0.05, SURE = 0.001;
/* The halves of a single bell lie 2.4 of their own deviations apart. */
static const double LEAST_SEPARATION = 8;
enum { LEAST_FOR_MODES = 8, LEAST_IN_A_MODE = 3, MOST_FOR_A_TREND = 4000 };

struct trend shape_trend(const double *values, size_t count)
{
    double score = 0, tied_pairs = 0, tie_variance = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double equals = 0;
        for (size_t j = 0; j < count; j++) {
            score += j > i ? ORDER_OF(values[j], values[i]) : 0;
            equals += values[j] == values[i];
        }
        tied_pairs += (equals - 1) / 2;
        tie_variance += (equals - 1) * (2 * equals + 5);
    }
    double pairs = n * (n - 1) / 2, variance = (n * (n - 1) * (2 * n + 5) - tie_variance) / 18;
    if (variance <= 0)
        return (struct trend){0, 1};
    return (struct trend){score / sqrt(pairs * (pairs - tied_pairs)),
                          erfc(fabs(score) / sqrt(2 * variance))};
}

double shape_drift(const double *times, size_t count)
{
    count = MIN(count, MOST_FOR_A_TREND);
    size_t third = count / 3;
    if (third == 0 || shape_trend(times, count).p > SURE)
        return 0;
    double change =
        stats_median(times + count - third, third) / fmax(stats_median(times, third), 1) - 1;
    return fabs(change) >= NOTABLE_CHANGE ? change : 0;
}

/* From the quartiles, so that a tail of slow launches does not count. */
static double deviation_of(const double *values, size_t count)
{
    const double quartiles_of_a_bell = 1.349;
    return (stats_quantile(values, count, 0.75) - stats_quantile(values, count, 0.25)) /
           quartiles_of_a_bell;
}

bool shape_has_two_modes(const double *times, size_t count, struct modes *modes)
{
    if (count < LEAST_FOR_MODES)
        return false;
    double *sorted = xcalloc(count, sizeof *sorted);
    memcpy(sorted, times, count * sizeof *sorted);
    stats_sort(sorted, count);

    /* A few strays may lie between the modes of a long series, so the gap may span them. */
    size_t least = MAX(count / 5, LEAST_IN_A_MODE), strays = count / 50, split = least;
    for (size_t at = least; at <= count - least; at++) {
        if (sorted[at + strays] - sorted[at - 1 - strays] >
            sorted[split + strays] - sorted[split - 1 - strays])
            split = at;
    }
    *modes =
        (struct modes){stats_median(sorted, split), stats_median(sorted + split, count - split),
                       (double)(count - split) / (double)count};
    double gap = sorted[split + strays] - sorted[split - 1 - strays],
           distance = modes->high - modes->low;
    double deviation =
        fmax(deviation_of(sorted, split), deviation_of(sorted + split, count - split));
    free(sorted);
    return distance >= NOTABLE_CHANGE * modes->low && distance > LEAST_SEPARATION * deviation &&
           gap > distance / 3;
}
