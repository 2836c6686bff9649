#include "analyzers/cases/summaries.h"

#include "analyzers/stats/paired.h"
#include "analyzers/stats/shape.h"

#include <stdlib.h>

enum { PLOTTED_POINTS = 160, PLOTTED_QUANTILES = 50 };

static void add_rounded(series *list, const struct metric *metric, double value)
{
    *vector_push(list) = metric_round(metric, value);
}

static struct optional quantile_of(const struct metric *metric, const series *values,
                                   double fraction)
{
    return optional_of(
        metric_round(metric, stats_quantile(values->items, values->count, fraction)));
}

/* The one value that stands for a launch, or 0 if it has none. */
static double launch_value(const struct launch_sample *launch, const struct metric *metric)
{
    if (metric->sampled == EACH_INFERENCE || metric->quantile_of) {
        series steady = steady_values(launch, metric->quantile_of ? metric->quantile_of : metric);
        return !metric->quantile_of ? stats_median(steady.items, steady.count)
               : steady.count > 1   ? stats_quantile(steady.items, steady.count, metric->quantile)
                                    : 0;
    }
    double stated = values_first(&launch->values, metric);
    return stated > 0 || metric != &first_inference_metric
               ? stated
               : values_first(&launch->values, &latency_metric);
}

static void add_first_launch(struct metric_summary *summary, const series *values)
{
    for (size_t i = 0; i < MIN(values->count, PLOTTED_POINTS); i++)
        add_rounded(&summary->first_launch, summary->metric, values->items[i]);
    summary->first_launch_warmup = optional_of((double)warmup_of(summary->metric, values));
}

static void add_distribution(struct metric_summary *summary, const launch_samples *launches)
{
    const struct metric *metric = summary->metric;
    series all = {0}, warmups = {0};
    for (size_t i = 0; i < launches->count; i++) {
        const series *values = values_of(&launches->items[i].values, metric);
        series steady = steady_values(&launches->items[i], metric);
        if (values->count == 0)
            continue;
        if (all.count == 0)
            add_first_launch(summary, values);
        series_add(&all, steady.items, steady.count);
        add_rounded(&summary->launch_means, metric, mean_of(metric, steady.items, steady.count));
        *vector_push(&warmups) = (double)(values->count - steady.count);
    }
    stats_sort(all.items, all.count);
    summary->min = quantile_of(metric, &all, 0);
    summary->p50 = quantile_of(metric, &all, 0.5);
    summary->p90 = quantile_of(metric, &all, 0.9);
    summary->p95 = quantile_of(metric, &all, 0.95);
    summary->p99 = quantile_of(metric, &all, 0.99);
    summary->max = quantile_of(metric, &all, 1);
    summary->mean = optional_of(metric_round(metric, stats_mean(all.items, all.count)));
    summary->warmup_inferences = optional_of(round(stats_median(warmups.items, warmups.count)));
    size_t count = MIN(all.count, PLOTTED_QUANTILES);
    for (size_t i = 0; i < count; i++)
        add_rounded(&summary->quantiles, metric, all.items[(2 * i + 1) * all.count / (2 * count)]);
    free(all.items);
    free(warmups.items);
}

/* As a launch's last values move from their first third to their last. */
static void add_unsettled_drift(struct metric_summary *summary, const launch_samples *launches)
{
    enum { MOST_LOOKED_AT = 400 };
    series rises = {0}, falls = {0};
    for (size_t i = 0; i < launches->count; i++) {
        series steady = steady_values(&launches->items[i], summary->metric);
        size_t count = MIN(steady.count, MOST_LOOKED_AT);
        double drift = count > 0 ? shape_drift(steady.items + steady.count - count, count) : 0;
        if (drift > 0)
            *vector_push(&rises) = drift;
        if (drift < 0)
            *vector_push(&falls) = drift;
    }
    const series *most = rises.count > falls.count ? &rises : &falls;
    if (2 * most->count > summary->launches.count)
        summary->unsettled_drift = stats_median(most->items, most->count);
    free(rises.items);
    free(falls.items);
}

static void add_delay(struct side_result *side, const launch_samples *launches)
{
    /* In a shorter launch, the wait to start it says more of chance than of the machine. */
    const double shortest_ns = 20e6;
    double elapsed_ns = 0, delay_ns = 0, stated_ns = 0;
    for (size_t i = 0; i < launches->count; i++) {
        const struct launch_sample *launch = &launches->items[i];
        const series *times = values_of(&launch->values, &latency_metric);
        elapsed_ns += launch->elapsed_ns;
        delay_ns += launch->delay_ns;
        side->times_include_delay |= launch->times_include_delay;
        if (launch->times_include_delay)
            stated_ns += stats_mean(times->items, times->count) * (double)times->count;
    }
    if (delay_ns >= 0 && elapsed_ns - delay_ns > shortest_ns * (double)launches->count)
        side->delay_share = optional_of(delay_ns / MAX(elapsed_ns, stated_ns));
}

static void summarise(struct side_result *side, const launch_samples *launches,
                      const struct metric *metric)
{
    series values = {0};
    for (size_t i = 0; i < launches->count; i++) {
        double value = launch_value(&launches->items[i], metric);
        if (value > 0)
            add_rounded(&values, metric, value);
    }
    if (values.count == 0)
        return;
    struct metric_summary *summary = side_summary_for(side, metric);
    summary->median = quantile_of(metric, &values, 0.5).value;
    summary->launches = values;
    if (metric->sampled != EACH_INFERENCE)
        return;
    add_distribution(summary, launches);
    add_unsettled_drift(summary, launches);
}

void summarise_launches(struct side_result *side, const launch_samples *launches,
                        const metric_list *declared)
{
    for (size_t i = 0; i < launches->count; i++) {
        size_t count = values_of(&launches->items[i].values, &latency_metric)->count;
        side->launches += count > 0;
        side->inferences += count == 1 ? MAX(launches->items[i].inference_count, 1) : count;
    }
    add_delay(side, launches);
    for (const struct metric *const *row = builtin_metrics; *row && side->launches > 0; row++) {
        if (!metric_is_displaced(*row, declared))
            summarise(side, launches, *row);
        for (size_t i = 0; row == builtin_metrics && declared && i < declared->count; i++)
            summarise(side, launches, declared->items[i]);
    }
}

void summarise_inferences(struct side_result *side, const struct trace_summary *trace)
{
    struct launch_sample launch = {0};
    for (size_t i = 0; i < trace->inferences.count && !trace->spans_whole_trace; i++)
        *vector_push(values_for(&launch.values, &latency_metric)) =
            (double)trace->inferences.items[i].duration_ns;
    int64_t peak_bytes = 0;
    for (size_t i = 0; i < trace->memory.by_inference.count; i++)
        peak_bytes = MAX(peak_bytes, trace->memory.by_inference.items[i].high_bytes);
    values_set(&launch.values, &init_metric, (double)trace->initialisation_ns);
    values_set(&launch.values, &peak_memory_metric, (double)peak_bytes);
    values_set(&launch.values, &energy_metric, trace->energy.per_inference_mj);
    side->inferences = 0;
    summarise_launches(side, &(launch_samples){.items = &launch, .count = 1}, NULL);
    if (side_summary(side, &latency_metric)) {
        side->inferences = (size_t)trace->inference_count;
        struct metric_summary *latency = side_summary_for(side, &latency_metric);
        latency->traced = !trace->holds_only_times;
        /* A trace's times include every preemption, which a mean would count. */
        latency->launch_means.count = 0;
    }
    record_release(&launch_sample_record, &launch);
}

void summarise_sustained(struct side_result *side, const sustained_points *points)
{
    if (points->count < 2)
        return;
    size_t fifth = MAX(points->count / 5, 1);
    series times = {0};
    for (size_t i = 0; i < points->count; i++) {
        *vector_push(&times) = points->items[i].latency_ns;
        record_copy(&sustained_point_record, &points->items[i], vector_push(&side->sustained));
    }
    side_summary_for(side, &early_latency_metric)->median = round(stats_median(times.items, fifth));
    struct metric_summary *late = side_summary_for(side, &late_latency_metric);
    size_t last = MAX(fifth, 2);
    series_add(&late->launches, times.items + times.count - last, last);
    late->median = round(stats_median(times.items + times.count - fifth, fifth));
    free(times.items);
}

static void add_tracing_cost(struct side_result *side, const struct trace_summary *trace)
{
    /* A command's trace may hold its whole launch as one inference, which is no like for like. */
    if (trace->inferences.count < 2 && side->inferences > side->launches)
        return;
    series times = {0};
    for (size_t i = trace->warmup; i < trace->inferences.count; i++)
        *vector_push(&times) = (double)trace->inferences.items[i].duration_ns;
    double traced_ns = stats_median(times.items, times.count);
    /* Other work's delay stays in the traced times, and would pass for the cost of tracing. */
    static const double busy_share = 0.05;
    double untraced_ns = optional_or(side->delay_share, 0) < busy_share
                             ? optional_or(side_value(side, &latency_metric), NAN)
                             : NAN;
    side->tracing = xmalloc(sizeof *side->tracing);
    *side->tracing = (struct tracing_cost){.inferences = (size_t)trace->inference_count,
                                           .latency_ns = round(traced_ns),
                                           .cost = optional_of(traced_ns / untraced_ns - 1)};
    free(times.items);
}

void summarise_tracing(struct side_result *side, const struct trace_summary *trace)
{
    if (trace->inferences.count == 0 || trace->holds_only_times)
        return;
    const struct metric_summary *latency = side_summary(side, &latency_metric);
    if (!(latency && latency->traced) && !trace->spans_whole_trace)
        add_tracing_cost(side, trace);
    const memory_stretch_list *buckets = &trace->memory.by_time;
    series levels = {0};
    for (size_t i = 0; trace->memory.present && i < buckets->count; i++) {
        if (buckets->items[i].last_bytes != MEMORY_UNKNOWN)
            *vector_push(&levels) = (double)MAX(buckets->items[i].high_bytes, 0);
    }
    if (levels.count > 1) {
        series_add(&side->plots.memory_bytes, levels.items, levels.count);
        side->plots.memory_span_ns =
            (double)(buckets->items[buckets->count - 1].start_ns - buckets->items[0].start_ns);
    }
    free(levels.items);
}
