#include "analyzers/stats/noise.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SCALE_WINDOW = 15, OUTLIER_WINDOW = 5, SHORTEST_STRETCH = 10 };
#define SMALLEST_DEVIATION 1e-4
/* In medians of the nearby differences, which makes it three deviations of normal noise. */
#define LARGEST_DIFFERENCE 4.5
/* Twice the log likelihood ratio. It is high since neighbouring differences share a value. */
#define STRETCH_EVIDENCE 36.0
#define OUTLIER_DEVIATIONS 3.5
#define LARGEST_CORRELATION 0.6

/* Near the ends, the window stays inside the series and keeps its width. */
static double *running_medians(const double *values, size_t count, size_t width)
{
    double sorted[SCALE_WINDOW] = {0}, *medians = xcalloc(count, sizeof *medians);
    width = MIN(width, count);
    for (size_t i = 0, added = 0; i < count; i++) {
        for (; added < MIN(count, MAX(width, i + width / 2 + 1)); added++) {
            size_t at = MIN(added, width - 1);
            while (added >= width && at > 0 && sorted[at] != values[added - width])
                at--;
            for (; at + 1 < MIN(added, width) && sorted[at + 1] < values[added]; at++)
                sorted[at] = sorted[at + 1];
            for (; at > 0 && sorted[at - 1] > values[added]; at--)
                sorted[at] = sorted[at - 1];
            sorted[at] = values[added];
        }
        medians[i] = sorted[width / 2];
    }
    return medians;
}

/* Rounded values flicker by one unit, though most of their differences are 0. */
static double smallest_deviation(const double *differences, size_t count)
{
    double unit = INFINITY;
    size_t moves = 0;
    for (size_t i = 0; i < count; i++) {
        moves += differences[i] > 0;
        unit = differences[i] > 0 ? MIN(unit, differences[i]) : unit;
    }
    return moves >= 6 && moves * 10 >= count ? MAX(unit / 2, SMALLEST_DEVIATION)
                                             : SMALLEST_DEVIATION;
}

static double stretch_cost(const double *sums, size_t first, size_t end, double least)
{
    double length = (double)(end - first);
    return length * log(MAX((sums[end] - sums[first]) / length, least * least));
}

/* `sums` accumulates an estimate of the variance from each difference. */
static void fill_stretches(double *deviations, const double *sums, size_t first, size_t end,
                           double least)
{
    double whole = stretch_cost(sums, first, end, least), best = whole - STRETCH_EVIDENCE;
    size_t split = 0;
    for (size_t at = first + SHORTEST_STRETCH; at + SHORTEST_STRETCH <= end; at++) {
        double cost = stretch_cost(sums, first, at, least) + stretch_cost(sums, at, end, least);
        split = cost < best ? at : split;
        best = MIN(best, cost);
    }
    if (split) {
        fill_stretches(deviations, sums, first, split, least);
        fill_stretches(deviations, sums, split, end, least);
        return;
    }
    double deviation = exp(whole / (double)(end - first) / 2);
    for (size_t i = first; i < end; i++)
        deviations[i] = deviation;
}

/* If each value keeps a share of the last one's error, differences over two grow by that share. */
double noise_persistence(const double *errors, const double *deviations, size_t count)
{
    double over_one = 0, over_two = 0;
    for (size_t i = 2; i < count; i++) {
        double one = (errors[i] - errors[i - 1]) / deviations[i],
               two = (errors[i] - errors[i - 2]) / deviations[i];
        if (fmax(fabs(one), fabs(two)) < 6 && fabs(two - one) < 6) {
            over_one += one * one;
            over_two += two * two;
        }
    }
    double by_chance = 1.5 / sqrt((double)count),
           share = over_one > 0 ? over_two / over_one - 1 - by_chance : 0;
    share = MIN(MAX(share, 0), LARGEST_CORRELATION);
    return (1 + share) / ((1 - share) * (1 - share));
}

double *noise_deviations(const double *values, size_t count)
{
    double *deviations = xcalloc(count + 1, sizeof *deviations);
    deviations[0] = SMALLEST_DEVIATION;
    if (count < 2)
        return deviations;
    size_t gaps = count - 1;
    double *differences = xcalloc(gaps, sizeof *differences), *sums = xcalloc(count, sizeof *sums);
    for (size_t i = 0; i < gaps; i++)
        differences[i] = fabs(values[i + 1] - values[i]);
    double *usual = running_medians(differences, gaps, SCALE_WINDOW),
           least = smallest_deviation(differences, gaps);
    for (size_t i = 0; i < gaps; i++) {
        double difference = MIN(differences[i], LARGEST_DIFFERENCE * usual[i]);
        sums[i + 1] = sums[i] + difference * difference / 2;
    }
    fill_stretches(deviations + 1, sums, 0, gaps, least);
    deviations[0] = deviations[1];
    free(usual);
    free(sums);
    free(differences);
    return deviations;
}

void noise_remove_outliers(double *values, const double *deviations, size_t count)
{
    double *medians = running_medians(values, count, OUTLIER_WINDOW);
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i] - medians[i]) > OUTLIER_DEVIATIONS * deviations[i])
            values[i] = medians[i];
    }
    free(medians);
}
