/* Finds what moved in a history, when, and whether the code or the device is to blame. */
#ifndef PERFGATE_ANALYZERS_TRENDS_TRENDS_H
#define PERFGATE_ANALYZERS_TRENDS_TRENDS_H

#include "records/dated_series.h"
#include "base/json.h"

enum { TRENDS_FORMAT_VERSION = 1 };

/* As fractions. Anything smaller is fitted, but not reported. */
struct trend_limits {
    double least_step, least_creep;
};

#define USUAL_TREND_LIMITS ((struct trend_limits){.least_step = 0.01, .least_creep = 0.03})

/* The document that docs/history.md describes. Its `series` are in the order of the set's. */
json_t *trends_find(const struct series_set *set, struct trend_limits limits);

/*
 * attach.c: give a result the `trends` of its own cases' latency, and each case a `views.trend`.
 * The set, which holds latencies, is cut to the year that ends with this run.
 */
void trends_attach(json_t *result, struct series_set *set);

#endif
