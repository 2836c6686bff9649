/* The metrics that a config's benchmarks declare, and the rules that tie gates to them. */
#ifndef PERFGATE_RUNNER_CONFIG_METRICS_H
#define PERFGATE_RUNNER_CONFIG_METRICS_H

#include "records/metric.h"
#include "runner/config/config.h"

/* Before the tree is converted: give each name under a benchmark's `metrics` its gate. */
bool metrics_offer_gates(struct config *config, const struct node *root, struct error *error);

/*
 * After it: check the declarations and their gates, put each budget in its metric's unit, and add
 * the gate that `per_output` implies.
 */
bool metrics_settle(struct config *config, struct error *error);

/* Append what a launch of a settled benchmark gives beside latency. */
void metrics_of_benchmark(const json_t *benchmark, metric_list *metrics);

/*
 * Append those of `todays` that are new since an earlier revision's entry. None is if that entry
 * has one that is gone, since it may only have been renamed.
 */
void metrics_new_since(const json_t *entry, const metric_list *todays, metric_list *added);

#endif
