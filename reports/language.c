#include "reports/language.h"

const struct language_figure language_figures[] = {
    {&prefill_metric, "Prefill", "prefill"},
    {&decode_metric, "Decode", "decode"},
    {&first_token_metric, "First token", "first token"},
    {&init_metric, "Loading", "loading"},
    {&peak_memory_metric, "Peak memory", "peak memory"},
    {&kv_cache_metric, "KV cache", "KV cache"},
    {0},
};

struct figure_values language_values(const struct case_result *judged, const struct metric *metric)
{
    const struct check *check = case_check(judged, metric->name);
    const struct comparison *compared = check_comparison(check);
    return (struct figure_values){
        .new = compared->new.is_set ? compared->new : side_value(&judged->side, metric),
        .old = compared->old.is_set ? compared->old : side_value(judged->against, metric),
        .change = compared->change,
        .check = check};
}

static bool has_rate(const struct case_result *judged)
{
    const struct side_result *side = &judged->side;
    return side_is_language_model(side) &&
           (side_summary(side, &prefill_metric) || side_summary(side, &decode_metric));
}

case_order language_cases(const case_order *cases)
{
    case_order kept = {0};
    for (size_t i = 0; i < cases->count; i++) {
        if (has_rate(cases->items[i]))
            *vector_push(&kept) = cases->items[i];
    }
    return kept;
}

figure_list language_figures_of(const case_order *cases)
{
    figure_list present = {0};
    for (const struct language_figure *figure = language_figures; figure->metric; figure++) {
        size_t i = 0;
        while (i < cases->count && !side_value(&cases->items[i]->side, figure->metric).is_set)
            i++;
        if (i < cases->count)
            *vector_push(&present) = figure;
    }
    return present;
}

void language_add_value(struct buffer *out, const struct metric *metric,
                        struct figure_values values)
{
    if (!values.new.is_set)
        return;
    buffer_add_text(out, metric_format(metric, values.new.value).text);
    if (values.change.is_set && (metric->sampled != EXACT || values.change.value != 0))
        buffer_printf(out, " (%s)", format_change(values.change.value).text);
}

bool language_add_rates(struct buffer *out, const struct case_result *judged)
{
    if (!has_rate(judged))
        return false;
    const char *separator = "";
    for (const struct language_figure *rate = language_figures; metric_leads(rate->metric);
         rate++) {
        struct figure_values values = language_values(judged, rate->metric);
        if (!values.new.is_set)
            continue;
        buffer_printf(out, "%s%s ", separator, rate->label);
        language_add_value(out, rate->metric, values);
        separator = ", ";
    }
    return true;
}
