/* What a config says of one check, under `gates`. */
#ifndef PERFGATE_RECORDS_GATE_H
#define PERFGATE_RECORDS_GATE_H

#include "records/metric.h"
#include "records/record.h"

struct gate {
    bool is_set, is_off; /* neither, if the config does not mention it */
    bool is_implied;     /* set only by another key, so it is owed only when its case is compared */
    struct optional max_regression;
    struct optional budget; /* in the metric's own unit; a floor where higher is better */
    const char *percentile; /* or NULL */
    const json_t *settings; /* all its keys, for those that are one detector's own; or NULL */
};

/* `gates` is that part of the config's tree, or NULL. The gate borrows from it. */
struct gate gate_find(const json_t *gates, const char *name);

/* For comparisons that a command asks for. `gates` must be an object. */
void gate_turn_on(json_t *gates, const char *name);
void gate_turn_off(json_t *gates, const char *name);

/* The user's limit, or else the metric's. */
double gate_limit(const struct gate *gate, const struct metric *metric);

/*
 * The metrics that can be gated: one row for each built-in name, as its gate chooses, with the
 * declared ones, which may be NULL, after the first. Free the items.
 */
metric_list gateable_metrics(const json_t *gates, const metric_list *declared);

/*
 * Unless its gate is set, a metric of tokens is only for a language model. And that has decode in
 * the place of latency.
 */
bool gate_applies(const struct gate *gate, const struct metric *metric, bool is_language_model);

/* Whether statistics must decide it when its case is compared. */
bool gate_is_tested(const struct gate *gate, const struct metric *metric);

#endif
