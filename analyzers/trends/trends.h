/* Finds what moved in a history, when, and whether the code or the device is to blame. */
#ifndef PERFGATE_ANALYZERS_TRENDS_TRENDS_H
#define PERFGATE_ANALYZERS_TRENDS_TRENDS_H

#include "analyzers/trends/trend_limits.h"
#include "records/dated_series.h"
#include "records/result.h"

/* Its `series` are in the order of the set's. Release it as a trends_record. */
struct trends trends_find(const struct series_set *set, struct trend_limits limits);

/* Give a trend the values of its series, of which there are some, so that it can be drawn. */
void trend_keep_points(struct series_trend *trend, const struct dated_series *dated);

/*
 * attach.c: give a result the `trends` of its own cases, and each case's views a trend for each of
 * its series. The set is cut to the year that ends with this run.
 */
void trends_attach(struct result *result, struct series_set *set);

#endif
