/* The middle of values that do not all count alike. */
#ifndef PERFGATE_ANALYZERS_STATS_WEIGHTED_H
#define PERFGATE_ANALYZERS_STATS_WEIGHTED_H

#include "base/memory.h"

struct weighted {
    double value, weight;
};

typedef VECTOR(struct weighted) weighted_list;

/* The value with half of the weight on each side, or `fallback` for none. Empties the list. */
double weighted_median_and_release(weighted_list *list, double fallback);

#endif
