/* How much a stored value can be trusted. */
#ifndef PERFGATE_ANALYZERS_STATS_STORED_H
#define PERFGATE_ANALYZERS_STATS_STORED_H

#include "analyzers/stats/paired.h"

/* The most that a default limit is widened to. */
#define WIDEST_STORED_LIMIT 0.25

/* The user's limit, or else the metric's, widened to what the stored runs' values can resolve. */
double stored_limit(const struct metric *metric, const struct gate *gate, const series *runs);

#endif
