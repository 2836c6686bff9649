#include "analyzers/stats/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double stats_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : 0;
}

double stats_deviation(const double *values, size_t count)
{
    double mean = stats_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
}

static int ascending(const void *left, const void *right)
{
    return ORDER_OF(*(const double *)left, *(const double *)right);
}

double stats_quantile(const double *values, size_t count, double fraction)
{
    if (count == 0)
        return 0;
    double *sorted = xreallocarray(NULL, count, sizeof *sorted);
    memcpy(sorted, values, count * sizeof *sorted);
    sort_items(sorted, count, sizeof *sorted, ascending);
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position, above = MIN(below + 1, count - 1);
    double value = sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
    free(sorted);
    return value;
}

double stats_median(const double *values, size_t count)
{
    return stats_quantile(values, count, 0.5);
}

/* With t = sqrt(v) tan(angle), the density is proportional to cos(angle)^(v - 1). */
static double area_to_angle(double angle, double degrees_of_freedom)
{
    enum { STEPS = 512 };
    double step = angle / STEPS, sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        double simpson_weight = i == 0 || i == STEPS ? 1 : 2 + 2 * (i % 2);
        sum += simpson_weight * pow(fmax(cos(i * step), 0), degrees_of_freedom - 1);
    }
    return sum * step / 3;
}

double stats_t_quantile(double probability, double degrees_of_freedom)
{
    double wanted = (2 * probability - 1) * area_to_angle(M_PI_2, degrees_of_freedom);
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 45; i++) {
        double middle = (low + high) / 2;
        if (area_to_angle(middle, degrees_of_freedom) < wanted)
            low = middle;
        else
            high = middle;
    }
    return sqrt(degrees_of_freedom) * tan(low);
}
