#include "analyzers/stats/stats.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right)
{
    return ORDER_OF(*(const double *)left, *(const double *)right);
}

void stats_sort(double *values, size_t count)
{
    sort_items(values, count, sizeof *values, ascending);
}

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

/* Move those below `limit` to the front, with no branch to mispredict. Gives where they end. */
static size_t partition(double *values, size_t first, size_t end, double limit)
{
    for (size_t at = first; at < end; at++) {
        double value = values[at];
        values[at] = values[first];
        values[first] = value;
        first += value < limit;
    }
    return first;
}

/* Rearrange so that no value before `rank` is above it, and none after it is below. */
static void select_rank(double *values, size_t count, size_t rank)
{
    struct random random = {count};
    for (size_t first = 0, end = count; end - first > 1;) {
        double pivot = values[first + random_next(&random) % (end - first)];
        size_t split = partition(values, first, end, pivot);
        if (split == first) {
            /* The pivot is the least, so its equals go first. If none do, it is not finite. */
            split = partition(values, first, end, nextafter(pivot, INFINITY));
            if (rank < split || split == first)
                return;
        }
        first = rank < split ? first : split;
        end = rank < split ? split : end;
    }
}

double stats_quantile(const double *values, size_t count, double fraction)
{
    if (count == 0)
        return 0;
    double *copy = xreallocarray(NULL, count, sizeof *copy);
    memcpy(copy, values, count * sizeof *copy);
    double position = fraction * (double)(count - 1);
    size_t rank = (size_t)position;
    select_rank(copy, count, rank);
    double below = copy[rank], above = copy[count - 1];
    for (size_t i = rank + 1; i < count; i++)
        above = MIN(above, copy[i]);
    free(copy);
    return below + (position - (double)rank) * (above - below);
}

double stats_median(const double *values, size_t count)
{
    return stats_quantile(values, count, 0.5);
}

double stats_centre(const double *values, size_t count)
{
    enum { MOST_TO_PAIR_UP = 2000 };
    if (count > MOST_TO_PAIR_UP)
        return stats_median(values, count);
    series means = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++)
            *vector_push(&means) = (values[i] + values[j]) / 2;
    }
    double centre = stats_median(means.items, means.count);
    free(means.items);
    return centre;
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

static int by_value(const void *left, const void *right)
{
    return ORDER_OF(((const struct weighted *)left)->value,
                    ((const struct weighted *)right)->value);
}

double weighted_median_and_release(weighted_list *list, double fallback)
{
    double left = 0, median = fallback;
    for (size_t i = 0; i < list->count; i++)
        left += list->items[i].weight / 2;
    vector_sort(list, by_value);
    for (size_t i = 0; i < list->count && left > 0; i++) {
        median = list->items[i].value;
        left -= list->items[i].weight;
    }
    free(list->items);
    *list = (weighted_list){0};
    return median;
}
