/* Finds what moved in a history, when, and whether the code or the device is to blame. */
#ifndef PERFGATE_ANALYZERS_TRENDS_TRENDS_H
#define PERFGATE_ANALYZERS_TRENDS_TRENDS_H

#include "base/dated_series.h"
#include "base/json.h"

enum { TRENDS_FORMAT_VERSION = 1 };

/* As fractions. Anything smaller is fitted, but not reported. */
struct trend_limits {
    double least_step, least_creep;
};

/* The document that docs/history.md describes. Its `series` are in the order of the set's. */
json_t *trends_find(const struct series_set *set, struct trend_limits limits);

#endif
