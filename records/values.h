/* The values of several metrics, by key: what a launch, a side of a pair or a stored run gave. */
#ifndef PERFGATE_RECORDS_VALUES_H
#define PERFGATE_RECORDS_VALUES_H

#include "records/metric.h"
#include "records/record.h"

struct metric_values {
    char *key;
    series values;
    bool is_list; /* in the file; else it is one number */
};

typedef VECTOR(struct metric_values) value_table;

/* Never NULL: empty if the table lacks the metric. */
const series *values_of(const value_table *table, const struct metric *metric);

/* The first of them, or 0. */
double values_first(const value_table *table, const struct metric *metric);

/* To append to. The address holds until another metric is added. */
series *values_for(value_table *table, const struct metric *metric);

/* Make this the metric's one value, unless it is not above zero. */
void values_set(value_table *table, const struct metric *metric, double value);

void values_release(value_table *table);

/* It takes every key that is left, so its field comes last. That field's key is latency's. */
extern const struct field_codec values_codec;

#endif
