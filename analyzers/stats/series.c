#include "analyzers/stats/series.h"

#include <stdlib.h>

series series_from_json(const json_t *array)
{
    series values = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        *vector_push(&values) = json_number_value(json_array_get(array, i));
    return values;
}

double series_median_of_json(const json_t *array)
{
    series values = series_from_json(array);
    double median = stats_median(values.items, values.count);
    free(values.items);
    return median;
}
