#include "analyzers/stats/stats.h"

#include <math.h>

/* Closer to the steady level than this, a time counts as warm however quiet the series is. */
static const double TOLERANCE = 0.05;

enum { LOOK_AHEAD = 5, LEAST_TO_SEE_A_TREND = 8 };

size_t warmup_length(const double *times, size_t count)
{
    if (count < 2)
        return 0;
    size_t half = count / 2;
    const double *late = times + half;
    double level = stats_median(late, count - half);
    double spread =
        stats_quantile(late, count - half, 0.75) - stats_quantile(late, count - half, 0.25);
    double warm = level + fmax(TOLERANCE * level, 1.5 * spread);

    /* One quick time among slow ones is luck, so those after it must be warm too. */
    size_t length = 1;
    while (length < half && (times[length] > warm ||
                             stats_median(times + length, MIN(LOOK_AHEAD, count - length)) > warm))
        length++;
    return length;
}

bool warmup_has_settled(const double *times, size_t count)
{
    if (count < LEAST_TO_SEE_A_TREND)
        return true;
    size_t quarter = count / 4;
    double second = stats_median(times + count - 3 * quarter, quarter);
    double third = stats_median(times + count - 2 * quarter, quarter);
    double last = stats_median(times + count - quarter, quarter);
    return third <= last * (1 + TOLERANCE) || second <= third * (1 + TOLERANCE);
}
