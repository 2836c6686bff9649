#include "analyzers/stats/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_FOR_A_CENTRE = 5 };
/* A failure's interval should not print as starting at the very limit. */
static const double VISIBLE_MARGIN = 0.0005;

const struct noisy_figure noisy_figures[FIGURE_COUNT] = {
    [FIGURE_LATENCY] = {"latency", "latency_ns", 0.03, true},
    [FIGURE_PEAK_MEMORY] = {"peak_memory", "peak_memory_bytes", 0.05, true},
    [FIGURE_TAIL] = {"tail_latency", NULL, 0.1, false},
    [FIGURE_FIRST] = {"first_inference", "first_inference_ns", 0.2, false},
    [FIGURE_INIT] = {"init", "init_ns", 0.2, false},
};

const struct tail tails[TAIL_COUNT] = {{"p90", "p90_latency_ns", 0.9},
                                       {"p95", "p95_latency_ns", 0.95},
                                       {"p99", "p99_latency_ns", 0.99}};

const struct tail *tail_of(const json_t *gate)
{
    for (const struct tail *tail = tails; tail < tails + TAIL_COUNT; tail++) {
        if (json_text_is(gate, "percentile", tail->name))
            return tail;
    }
    return tails;
}

const char *figure_metric(enum figure_kind kind, const json_t *gate)
{
    return kind == FIGURE_TAIL ? tail_of(gate)->metric : noisy_figures[kind].metric;
}

double figure_limit(enum figure_kind kind, const json_t *gate)
{
    return json_number_or(gate, "max_regression", noisy_figures[kind].default_limit);
}

series figure_read_stored(const json_t *entry, const char *metric)
{
    series runs = {0};
    const json_t *run;
    size_t i;
    json_array_foreach (json_object_get(entry, "runs"), i, run) {
        if (json_number(run, metric) > 0)
            *vector_push(&runs) = json_number(run, metric);
    }
    return runs;
}

double figure_limit_for_stored(enum figure_kind kind, const json_t *gate, const series *runs)
{
    if (json_has(gate, "max_regression") || runs->count == 0)
        return figure_limit(kind, gate);
    double resolved = change_resolved_by(runs);
    /* Memory hardly drifts, so one run is enough to know it. */
    if (kind == FIGURE_PEAK_MEMORY)
        resolved = fmax(isfinite(resolved) ? resolved : 0,
                        LEAST_MEMORY_DRIFT_BYTES / stats_median(runs->items, runs->count));
    return fmax(figure_limit(kind, gate), fmin(ceil(resolved * 1000) / 1000, WIDEST_STORED_LIMIT));
}

double figures_share(const json_t *gates, double false_alarms)
{
    double count = 0;
    for (enum figure_kind kind = 0; kind < FIGURE_COUNT; kind++) {
        const json_t *gate = json_object_get(gates, noisy_figures[kind].gate);
        count += gate ? !json_is_false(gate) : noisy_figures[kind].is_default;
    }
    return false_alarms / MAX(count, 1);
}

static void read_turns(const json_t *new, const json_t *old, series *log_ratios, series *old_values)
{
    series ratios = {0}, olds = {0};
    for (size_t i = 0; i < MIN(json_array_size(new), json_array_size(old)); i++) {
        double old_ns = json_number_value(json_array_get(old, i));
        *vector_push(&olds) = old_ns;
        *vector_push(&ratios) = log_ratio(json_number_value(json_array_get(new, i)), old_ns);
    }
    if (ratios.count > 0) {
        /* Among a few turns, only the median ignores one that was preempted. */
        *vector_push(log_ratios) =
            (ratios.count < LEAST_FOR_A_CENTRE ? stats_median : stats_centre)(ratios.items,
                                                                              ratios.count);
        *vector_push(old_values) = stats_median(olds.items, olds.count);
    }
    free(ratios.items);
    free(olds.items);
}

void figure_read_pairs(const json_t *pairs, const char *metric, series *log_ratios,
                       series *old_values)
{
    for (size_t i = 0; i < MIN(json_array_size(pairs), MOST_PAIRS); i++) {
        const json_t *new = json_object_get(json_array_get(pairs, i), "new"),
                     *old = json_object_get(json_array_get(pairs, i), "old");
        if (strcmp(metric, noisy_figures[FIGURE_LATENCY].metric) == 0) {
            read_turns(json_object_get(new, "turns_ns"), json_object_get(old, "turns_ns"),
                       log_ratios, old_values);
        } else if (json_number(new, metric) > 0 && json_number(old, metric) > 0) {
            *vector_push(log_ratios) =
                log_ratio(json_number(new, metric), json_number(old, metric));
            *vector_push(old_values) = json_number(old, metric);
        }
    }
}

double pairs_total_ns(const json_t *pairs, const char *key)
{
    double spent_ns = 0;
    for (size_t i = 0; i < json_array_size(pairs); i++)
        spent_ns += json_number(json_array_get(pairs, i), key);
    return spent_ns;
}

bool figures_are_decided(const json_t *pairs, const json_t *gates, double false_alarms)
{
    bool decided = true;
    for (enum figure_kind kind = 0; kind < FIGURE_COUNT && decided; kind++) {
        const json_t *gate = json_object_get(gates, noisy_figures[kind].gate);
        if (json_is_false(gate) || (!gate && !noisy_figures[kind].is_default))
            continue;
        series ratios = {0}, old_values = {0};
        figure_read_pairs(pairs, figure_metric(kind, gate), &ratios, &old_values);
        double limit = figure_limit(kind, gate), share = figures_share(gates, false_alarms);
        decided = ratios.count == 0 ||
                  (change_is_decided(ratios.items, ratios.count, limit, share) &&
                   change_is_decided(ratios.items, ratios.count, limit + VISIBLE_MARGIN, share));
        free(ratios.items);
        free(old_values.items);
    }
    return decided;
}
