#include "analyzers/stats/weighted.h"

#include <stdlib.h>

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
