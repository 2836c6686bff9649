/* What a result keeps of one side of a case. */
#ifndef PERFGATE_RECORDS_SIDE_H
#define PERFGATE_RECORDS_SIDE_H

#include "records/operators.h"
#include "records/samples.h"
#include "records/workload.h"

/* The launch is the unit, so `median` is that of what each launch gave. */
struct metric_summary {
    struct as_stored stored;
    const struct metric *metric;
    double median;
    series launches;
    bool is_mean; /* a log stated only that */
    bool traced;  /* measured with a profiler on */

    /* For a metric of each inference: all its values after warm-up. */
    struct optional min, p50, p90, p95, p99, max, mean;
    struct optional warmup_inferences;
    series launch_means; /* which a rare slow value moves; empty unless perfgate launched it */
    /* The change from the start to the end of a launch, if most launches never settle; else 0. */
    double unsettled_drift;

    /* For its plots. Each quantile stands for an equal share of the values. */
    series first_launch, quantiles;
    struct optional first_launch_warmup;
};

/* What the traced launch ran, and what tracing added to its latency. */
struct tracing_cost {
    struct as_stored stored;
    size_t inferences;
    double latency_ns;
    struct optional cost; /* unknown on a busy machine */
};

/* A recording may stop in mid-slice, so that alone casts no doubt. */
struct damage_report {
    struct as_stored stored;
    size_t lost_events, unfinished_slices, dropped_inferences;
    struct optional cut_off_at_byte;
    bool casts_doubt;
    char *message, *remedy; /* the first is NULL for a whole trace, the second without doubt */
};

/* Resident memory through the traced launch, at even steps. */
struct memory_plot {
    struct as_stored stored;
    series memory_bytes;
    double memory_span_ns;
};

struct side_result {
    struct as_stored stored;
    size_t inferences, launches;
    VECTOR(struct metric_summary) metrics;
    struct optional delay_share; /* of its timed launches, for which other work held it up */
    bool times_include_delay;    /* else its times are its own, with that taken out */
    struct workload_description workload;
    /* What is the same on every run, by key: exact metrics, and counts of operators. May be NULL.
     */
    json_t *facts;
    struct tracing_cost *tracing;       /* or NULL */
    struct damage_report *trace_damage; /* NULL if it has no trace */
    struct memory_plot plots;
    slow_operator_list slowest_operators;
    sustained_points sustained;
    json_t *views; /* what report.html draws; stored apart, in views.json. May be NULL. */
};

extern const struct record_type metric_summary_record, tracing_cost_record, damage_report_record,
    side_result_record;

/* NULL if the side, which may be NULL, lacks the metric. */
const struct metric_summary *side_summary(const struct side_result *side,
                                          const struct metric *metric);

/* The same, but added if it is not there. The address holds until another is added. */
struct metric_summary *side_summary_for(struct side_result *side, const struct metric *metric);
void side_drop_summary(struct side_result *side, const struct metric *metric);

/* Its median or, for an exact metric, its fact. Unset if the side, which may be NULL, lacks it. */
struct optional side_value(const struct side_result *side, const struct metric *metric);

/* Append those of its metrics that lead, unless the list has them; never a token's latency. */
void side_add_leading_metrics(const struct side_result *side, metric_list *list);

/* Whether its trace lost so much that a check on it cannot be trusted. The side may be NULL. */
bool side_trace_is_doubtful(const struct side_result *side);

/* `metrics` as in result.json, for documents that quote them. */
json_t *side_metrics_to_json(const struct side_result *side);

/* Measured here, or by another tool. */
bool side_is_language_model(const struct side_result *side);

/* A language model's latency is a token's time, which says nothing that decode does not. */
bool side_repeats_decode(const struct side_result *side, const struct metric *metric);

#endif
