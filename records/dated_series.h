/* The values of one metric over time: what a store hands to those who study or draw them. */
#ifndef PERFGATE_RECORDS_DATED_SERIES_H
#define PERFGATE_RECORDS_DATED_SERIES_H

#include "records/metric.h"

#include <stdint.h>

struct dated_value {
    int64_t time_s;
    double value;
    const char *commit;      /* "" if unknown */
    const char *environment; /* a JSON object, or "" if unknown; equal ones share an address */
    double disturbance;      /* the share of time that other work kept it waiting; 0 if unknown */
    int64_t workload;        /* equal for the same model, runtime and settings; 0 if unknown */
    const char *origin;      /* JSON with config, runtime, runtime_version and model; or NULL */
};

struct dated_series {
    const char *name; /* a case's id */
    const struct metric *metric;
    const char *device;         /* or "" */
    const char *subject;        /* the name without the device, so the same on each */
    struct dated_value *values; /* oldest first */
    size_t count;
};

/* {0} is an empty set. It owns its series' values, and all their strings. */
struct series_set {
    VECTOR(struct dated_series) series;
    VECTOR(char *) strings;
};

/* For each value in turn. `known` holds the last known environment, and starts as NULL. */
bool dated_value_changes_environment(const struct dated_value *value, const char **known);

/* A copy that lasts as long as the set. */
const char *series_set_keep(struct series_set *set, const char *text);

void series_set_release(struct series_set *set);

#endif
