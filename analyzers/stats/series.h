/* Between a series of numbers and a JSON array. */
#ifndef PERFGATE_ANALYZERS_STATS_SERIES_H
#define PERFGATE_ANALYZERS_STATS_SERIES_H

#include "analyzers/stats/stats.h"
#include "base/json.h"

/* Whatever is no number counts as 0, and whatever is no array is empty. Free its items. */
series series_from_json(const json_t *array);

/* Of the same numbers. */
double series_median_of_json(const json_t *array);

#endif
