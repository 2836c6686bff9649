#include "analyzers/cases/summaries.h"

#include "analyzers/stats/figures.h"
#include "analyzers/stats/series.h"

#include <stdlib.h>

enum { PLOTTED_POINTS = 160, PLOTTED_QUANTILES = 50 };

static json_t *whole_numbers(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              json_integer((json_int_t)(MIN(MAX(values[i], 0), 0x1p62) + 0.5)));
    return list;
}

/* The launch is the unit, so a figure is the median of what each launch gave. */
static json_t *add_metric(json_t *side, const char *name, const series *by_launch)
{
    if (by_launch->count == 0)
        return NULL;
    json_t *metric = json_member_object(json_member_object(side, "metrics"), name);
    json_set_whole(metric, "median", stats_median(by_launch->items, by_launch->count));
    json_object_set_new(metric, "launches", whole_numbers(by_launch->items, by_launch->count));
    return metric;
}

static void add_percentiles(json_t *metric, const series *steady)
{
    static const struct {
        const char *key;
        double fraction;
    } points[] = {{"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        json_set_whole(metric, points[i].key,
                       stats_quantile(steady->items, steady->count, points[i].fraction));
    json_set_whole(metric, "mean", stats_mean(steady->items, steady->count));
}

static void add_plot(json_t *side, const series *times, size_t warmup)
{
    json_t *plots = json_member_object(side, "plots");
    json_object_set_new(plots, "latency_ns",
                        whole_numbers(times->items, MIN(times->count, PLOTTED_POINTS)));
    json_set_whole(plots, "warmup", (double)warmup);
}

/* Each stands for an equal share of the inferences. Sorts them. */
static void add_quantiles(json_t *side, series *steady)
{
    stats_sort(steady->items, steady->count);
    double quantiles[PLOTTED_QUANTILES];
    size_t count = MIN(steady->count, PLOTTED_QUANTILES);
    for (size_t i = 0; i < count; i++)
        quantiles[i] = steady->items[(2 * i + 1) * steady->count / (2 * count)];
    json_object_set_new(json_member_object(side, "plots"), "quantiles_ns",
                        whole_numbers(quantiles, count));
}

/* One value for each launch, but for `steady`, which has every inference after warm-up. */
struct launches {
    size_t inferences;
    series steady, medians, firsts, warmups, inits, peaks, tails[TAIL_COUNT];
};

static void add_launch(json_t *side, struct launches *all, const series *times, double init_ns,
                       double peak_bytes)
{
    if (times->count == 0)
        return;
    size_t warmup = warmup_length(times->items, times->count);
    if (all->inferences == 0)
        add_plot(side, times, warmup);
    all->inferences += times->count;
    for (size_t i = warmup; i < times->count; i++)
        *vector_push(&all->steady) = times->items[i];
    *vector_push(&all->medians) = stats_median(times->items + warmup, times->count - warmup);
    for (size_t i = 0; i < TAIL_COUNT && times->count - warmup > 1; i++)
        *vector_push(&all->tails[i]) =
            stats_quantile(times->items + warmup, times->count - warmup, tails[i].fraction);
    *vector_push(&all->firsts) = times->items[0];
    *vector_push(&all->warmups) = (double)warmup;
    if (init_ns > 0)
        *vector_push(&all->inits) = init_ns;
    if (peak_bytes > 0)
        *vector_push(&all->peaks) = peak_bytes;
}

/* Releases the launches. */
static void add_figures(json_t *side, struct launches *all)
{
    json_set_whole(side, "inferences", (double)all->inferences);
    json_set_whole(side, "launches", (double)all->medians.count);
    json_t *latency = add_metric(side, "latency_ns", &all->medians);
    if (latency) {
        add_percentiles(latency, &all->steady);
        add_quantiles(side, &all->steady);
        json_set_whole(latency, "warmup_inferences",
                       stats_median(all->warmups.items, all->warmups.count));
    }
    for (size_t i = 0; i < TAIL_COUNT; i++) {
        add_metric(side, tails[i].metric, &all->tails[i]);
        free(all->tails[i].items);
    }
    add_metric(side, "first_inference_ns", &all->firsts);
    add_metric(side, "init_ns", &all->inits);
    add_metric(side, "peak_memory_bytes", &all->peaks);
    series *lists[] = {&all->steady,  &all->medians, &all->firsts,
                       &all->warmups, &all->inits,   &all->peaks};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]->items);
}

void metrics_from_launches(json_t *side, const json_t *launches)
{
    struct launches all = {0};
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        series times = series_from_json(json_object_get(launch, "inferences_ns"));
        add_launch(side, &all, &times, json_number(launch, "init_ns"),
                   json_number(launch, "peak_memory_bytes"));
        if (times.count == 1 && all.firsts.count > 0 && json_has(launch, "inference_count")) {
            all.inferences += (size_t)MAX(json_int_or(launch, "inference_count", 1), 1) - 1;
            all.firsts.items[all.firsts.count - 1] = json_number(launch, "first_inference_ns");
        }
        free(times.items);
    }
    add_figures(side, &all);
}

void metrics_from_inferences(json_t *side, const struct trace_summary *trace)
{
    struct launches all = {0};
    series times = {0};
    for (size_t i = 0; i < trace->inferences.count && !trace->spans_whole_trace; i++)
        *vector_push(&times) = (double)trace->inferences.items[i].duration_ns;
    int64_t peak_bytes = 0;
    for (size_t i = 0; i < trace->memory.by_inference.count; i++)
        peak_bytes = MAX(peak_bytes, trace->memory.by_inference.items[i].high_bytes);
    add_launch(side, &all, &times, (double)trace->initialisation_ns, (double)peak_bytes);
    add_figures(side, &all);
    if (times.count > 0) {
        json_set_whole(side, "inferences", (double)trace->inference_count);
        json_set_flag(json_at(side, "metrics.latency_ns"), "traced", true);
    }
    free(times.items);
}

void metrics_from_sustained(json_t *side, const json_t *points)
{
    size_t count = json_array_size(points), fifth = MAX(count / 5, 1);
    if (count < 2)
        return;
    series early = {0}, late = {0};
    for (size_t i = 0; i < fifth; i++) {
        *vector_push(&early) = json_number(json_array_get(points, i), "latency_ns");
        *vector_push(&late) = json_number(json_array_get(points, count - 1 - i), "latency_ns");
    }
    json_t *metrics = json_member_object(side, "metrics");
    json_set_whole(json_member_object(metrics, "early_latency_ns"), "median",
                   stats_median(early.items, fifth));
    json_set_whole(json_member_object(metrics, "late_latency_ns"), "median",
                   stats_median(late.items, fifth));
    json_object_set_new(side, "sustained", json_deep_copy(points));
    free(early.items);
    free(late.items);
}

static void add_tracing_cost(json_t *side, const struct trace_summary *trace)
{
    const json_t *latency = json_at(side, "metrics.latency_ns");
    /* A command's trace may hold its whole launch as one inference, which is no like for like. */
    if (trace->inferences.count < 2 &&
        json_number(side, "inferences") > json_number(side, "launches"))
        return;
    series times = {0};
    for (size_t i = trace->warmup; i < trace->inferences.count; i++)
        *vector_push(&times) = (double)trace->inferences.items[i].duration_ns;
    json_t *tracing = json_member_object(side, "tracing");
    double traced_ns = stats_median(times.items, times.count);
    json_set_whole(tracing, "inferences", (double)trace->inference_count);
    json_set_whole(tracing, "latency_ns", traced_ns);

    json_set_real(tracing, "cost", traced_ns / json_number(latency, "median") - 1);
    free(times.items);
}

void metrics_from_trace(json_t *side, const struct trace_summary *trace)
{
    if (trace->inferences.count == 0)
        return;
    if (!json_flag(json_at(side, "metrics.latency_ns"), "traced") && !trace->spans_whole_trace)
        add_tracing_cost(side, trace);
    const memory_stretch_list *buckets = &trace->memory.by_time;
    series levels = {0};
    for (size_t i = 0; trace->memory.present && i < buckets->count; i++) {
        if (buckets->items[i].last_bytes != MEMORY_UNKNOWN)
            *vector_push(&levels) = (double)buckets->items[i].high_bytes;
    }
    if (levels.count > 1) {
        json_t *plots = json_member_object(side, "plots");
        json_object_set_new(plots, "memory_bytes", whole_numbers(levels.items, levels.count));
        json_set_whole(
            plots, "memory_span_ns",
            (double)(buckets->items[buckets->count - 1].start_ns - buckets->items[0].start_ns));
    }
    free(levels.items);
}
