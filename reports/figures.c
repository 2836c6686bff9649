#include "reports/figures.h"

struct figure figure_of(const struct case_result *judged, const struct metric *metric)
{
    if (!metric)
        return (struct figure){0};
    const struct check *check = metric_check(judged, metric);
    const struct comparison *compared = check_comparison(check);
    return (struct figure){
        .metric = metric,
        .new = compared->new.is_set ? compared->new : side_value(&judged->side, metric),
        .old = compared->old.is_set ? compared->old : side_value(judged->against, metric),
        .change = compared->change,
        .check = check};
}

struct formatted figure_format(struct figure figure)
{
    if (!figure.new.is_set)
        return (struct formatted){""};
    struct formatted shown = metric_format(figure.metric, figure.new.value);
    bool has_changed = figure.metric->sampled != EXACT || figure.change.value != 0;
    return figure.change.is_set && has_changed
               ? format_text("%s (%s)", shown.text, format_change(figure.change.value).text)
               : shown;
}

const struct metric *const language_metrics[] = {&prefill_metric,
                                                 &decode_metric,
                                                 &first_token_metric,
                                                 &init_metric,
                                                 &peak_memory_metric,
                                                 &kv_cache_metric,
                                                 NULL};

bool language_has_rate(const struct case_result *judged)
{
    const struct side_result *side = &judged->side;
    return side_is_language_model(side) &&
           (side_summary(side, &prefill_metric) || side_summary(side, &decode_metric));
}

metric_list language_keep_cases(case_order *cases)
{
    size_t kept = 0;
    for (size_t i = 0; i < cases->count; i++) {
        if (language_has_rate(cases->items[i]))
            cases->items[kept++] = cases->items[i];
    }
    cases->count = kept;
    metric_list present = {0};
    for (const struct metric *const *metric = language_metrics; *metric; metric++) {
        size_t i = 0;
        while (i < kept && !side_value(&cases->items[i]->side, *metric).is_set)
            i++;
        if (i < kept)
            *vector_push(&present) = *metric;
    }
    return present;
}
