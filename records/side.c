#include "records/side.h"

#include "records/declaration.h"

#include <stdlib.h>

static const struct field summary_fields[] = {
    {FIELD(metric_summary, median), .presence = ALWAYS},
    {FIELD(metric_summary, launches)},
    {FIELD(metric_summary, min)},
    {FIELD(metric_summary, p50)},
    {FIELD(metric_summary, p90)},
    {FIELD(metric_summary, p95)},
    {FIELD(metric_summary, p99)},
    {FIELD(metric_summary, max)},
    {FIELD(metric_summary, mean)},
    {FIELD(metric_summary, warmup_inferences)},
    {FIELD(metric_summary, launch_means)},
    {FIELD(metric_summary, unsettled_drift)},
    {FIELD(metric_summary, is_mean)},
    {FIELD(metric_summary, traced)},
    {FIELD(metric_summary, first_launch)},
    {FIELD(metric_summary, first_launch_warmup)},
    {FIELD(metric_summary, quantiles)},
    {0},
};
const struct record_type metric_summary_record = {RECORD(metric_summary, summary_fields)};

static const struct field tracing_fields[] = {
    {FIELD(tracing_cost, inferences), .presence = ALWAYS},
    {FIELD(tracing_cost, latency_ns), .presence = ALWAYS},
    {FIELD(tracing_cost, cost)},
    {0},
};
const struct record_type tracing_cost_record = {RECORD(tracing_cost, tracing_fields)};

static const struct field damage_fields[] = {
    {FIELD(damage_report, lost_events), .presence = ALWAYS},
    {FIELD(damage_report, unfinished_slices), .presence = ALWAYS},
    {FIELD(damage_report, dropped_inferences), .presence = ALWAYS},
    {FIELD(damage_report, cut_off_at_byte)},
    {FIELD(damage_report, casts_doubt), .presence = ALWAYS},
    {FIELD(damage_report, message)},
    {FIELD(damage_report, remedy)},
    {0},
};
const struct record_type damage_report_record = {RECORD(damage_report, damage_fields)};

static const struct field plot_fields[] = {
    {FIELD(memory_plot, memory_bytes)},
    {FIELD(memory_plot, memory_span_ns)},
    {0},
};
static const struct record_type plot_record = {RECORD(memory_plot, plot_fields)};

/* The format keeps latency's plots beside the plot of memory, under these other keys. */
static const struct {
    const char *in_summary, *in_plots;
} latency_plots[] = {{"first_launch", "latency_ns"},
                     {"first_launch_warmup", "warmup"},
                     {"quantiles", "quantiles_ns"}};

static void move_member(json_t *from, const char *from_key, json_t *to, const char *to_key)
{
    if (json_object_set(to, to_key, json_object_get(from, from_key)) == 0)
        json_object_del(from, from_key);
}

static bool take_summary(struct side_result *side, const char *key, json_t *object,
                         struct error *error)
{
    struct metric_summary *summary = vector_push(&side->metrics);
    bool taken = declaration_take(object, NULL, &summary->metric, error) &&
                 record_take(&metric_summary_record, object, summary, error);
    if (!summary->metric)
        summary->metric = metric_with_key(key);
    return taken || record_blame(error, key) || record_blame(error, "metrics");
}

static bool take_metrics(void *record, json_t *object, struct error *error)
{
    struct side_result *side = record;
    json_t *metrics = NULL, *summary;
    bool taken =
        field_take(&(struct field){.key = "metrics", .kind = FIELD_JSON}, object, &metrics, error);
    for (size_t i = 0; i < COUNT_OF(latency_plots); i++)
        move_member(side->plots.stored.unknown_keys, latency_plots[i].in_plots,
                    json_object_get(metrics, latency_metric.key), latency_plots[i].in_summary);
    if (json_object_size(side->plots.stored.unknown_keys) == 0) {
        json_decref(side->plots.stored.unknown_keys);
        side->plots.stored.unknown_keys = NULL;
    }
    side->metrics.capacity = json_object_size(metrics);
    side->metrics.items = xcalloc(side->metrics.capacity, sizeof *side->metrics.items);
    const char *key;
    json_object_foreach (metrics, key, summary)
        taken = taken && take_summary(side, key, summary, error);
    json_decref(metrics);
    return taken;
}

static json_t *metrics_with_plots(const struct side_result *side)
{
    json_t *metrics = json_object();
    for (size_t i = 0; i < side->metrics.count; i++) {
        const struct metric_summary *summary = &side->metrics.items[i];
        json_t *object = json_member_object(metrics, summary->metric->key);
        declaration_add(summary->metric, true, object);
        record_add_fields(&metric_summary_record, summary, object);
    }
    return metrics;
}

json_t *side_metrics_to_json(const struct side_result *side)
{
    json_t *metrics = metrics_with_plots(side);
    for (size_t i = 0; i < COUNT_OF(latency_plots); i++)
        json_object_del(json_object_get(metrics, latency_metric.key), latency_plots[i].in_summary);
    return metrics;
}

/* A record that was read may have the key already. Its place must not depend on that. */
static void set_last(json_t *object, const char *key, json_t *value)
{
    json_object_del(object, key);
    json_object_set_new(object, key, value);
}

static void add_metrics(const void *record, json_t *object)
{
    json_t *metrics = metrics_with_plots(record),
           *latency = json_object_get(metrics, latency_metric.key);
    json_object_set_new(object, "metrics", metrics);
    /* A side that was observed has these keys even where they are empty. */
    const struct side_result *side = record;
    if (side->facts && json_object_size(json_object_get(object, "workload")) == 0)
        set_last(object, "workload", json_object());
    if (side->facts && side->trace_damage && side->slowest_operators.count == 0)
        set_last(object, "slowest_operators", json_array());
    for (size_t i = 0; i < COUNT_OF(latency_plots); i++) {
        if (json_has(latency, latency_plots[i].in_summary))
            move_member(latency, latency_plots[i].in_summary, json_member_object(object, "plots"),
                        latency_plots[i].in_plots);
    }
}

static void release_metrics(void *record)
{
    struct side_result *side = record;
    for (size_t i = 0; i < side->metrics.count; i++)
        record_release(&metric_summary_record, &side->metrics.items[i]);
    free(side->metrics.items);
    json_decref(side->views);
}

static const struct field side_fields[] = {
    {FIELD(side_result, inferences), .presence = ALWAYS},
    {FIELD(side_result, launches)},
    {FIELD(side_result, delay_share)},
    {FIELD(side_result, times_include_delay)},
    {NESTED(side_result, workload, FIELD_RECORD, workload_description_record)},
    {FIELD(side_result, facts)},
    {NESTED(side_result, tracing, FIELD_POINTER, tracing_cost_record)},
    {NESTED(side_result, trace_damage, FIELD_POINTER, damage_report_record)},
    {NESTED(side_result, plots, FIELD_RECORD, plot_record)},
    {NESTED(side_result, slowest_operators, FIELD_LIST, slow_operator_record)},
    {NESTED(side_result, sustained, FIELD_LIST, sustained_point_record)},
    {0},
};
const struct record_type side_result_record = {RECORD(side_result, side_fields),
                                               .take_more = take_metrics, .add_more = add_metrics,
                                               .release_more = release_metrics};

static struct metric_summary *find(const struct side_result *side, const struct metric *metric)
{
    for (size_t i = 0; side && i < side->metrics.count; i++) {
        if (strcmp(side->metrics.items[i].metric->key, metric->key) == 0)
            return &side->metrics.items[i];
    }
    return NULL;
}

const struct metric_summary *side_summary(const struct side_result *side,
                                          const struct metric *metric)
{
    return find(side, metric);
}

struct metric_summary *side_summary_for(struct side_result *side, const struct metric *metric)
{
    struct metric_summary *summary = find(side, metric);
    if (!summary)
        *(summary = vector_push(&side->metrics)) = (struct metric_summary){.metric = metric};
    return summary;
}

void side_drop_summary(struct side_result *side, const struct metric *metric)
{
    struct metric_summary *summary = find(side, metric);
    if (!summary)
        return;
    record_release(&metric_summary_record, summary);
    size_t later = --side->metrics.count - (size_t)(summary - side->metrics.items);
    memmove(summary, summary + 1, later * sizeof *summary);
}

struct optional side_value(const struct side_result *side, const struct metric *metric)
{
    const struct metric_summary *summary = find(side, metric);
    return optional_of(summary ? summary->median
                       : side  ? json_number_or(side->facts, metric->key, NAN)
                               : NAN);
}

bool side_repeats_decode(const struct side_result *side, const struct metric *metric)
{
    return metric == &latency_metric && side_is_language_model(side);
}

void side_add_leading_metrics(const struct side_result *side, metric_list *list)
{
    for (size_t i = 0; i < side->metrics.count; i++) {
        const struct metric *metric = side->metrics.items[i].metric;
        size_t place = 0;
        while (place < list->count && list->items[place] != metric)
            place++;
        if (place == list->count && metric_leads(metric) && !side_repeats_decode(side, metric))
            *vector_push(list) = metric;
    }
}

bool side_trace_is_doubtful(const struct side_result *side)
{
    return side && side->trace_damage && side->trace_damage->casts_doubt;
}

bool side_is_language_model(const struct side_result *side)
{
    for (size_t i = 0; i < side->metrics.count; i++) {
        if (metric_is_of_tokens(side->metrics.items[i].metric))
            return true;
    }
    return side->workload.language.prompt_tokens > 0;
}
