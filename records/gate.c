#include "records/gate.h"

struct gate gate_find(const json_t *gates, const char *name)
{
    const json_t *settings = json_object_get(gates, name);
    if (!settings || json_is_false(settings))
        return (struct gate){.is_off = settings != NULL};
    return (struct gate){.is_set = true,
                         .is_implied = json_flag(settings, "implied"),
                         .max_regression =
                             optional_of(json_number_or(settings, "max_regression", NAN)),
                         .budget = optional_of(json_number_or(settings, "budget", NAN)),
                         .percentile = json_string_value(json_object_get(settings, "percentile")),
                         .settings = settings};
}

void gate_turn_on(json_t *gates, const char *name)
{
    json_member_object(gates, name);
}

void gate_turn_off(json_t *gates, const char *name)
{
    json_set_flag(gates, name, false);
}

double gate_limit(const struct gate *gate, const struct metric *metric)
{
    return optional_or(gate->max_regression, metric->default_limit);
}

metric_list gateable_metrics(const json_t *gates, const metric_list *declared)
{
    metric_list list = {0};
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        const struct metric *chosen =
            metric_named((*row)->name, gate_find(gates, (*row)->name).percentile);
        if ((*row)->gating != NEVER_GATED && !metric_is_displaced(*row, declared) &&
            *row == (chosen ? chosen : metric_named((*row)->name, NULL)))
            *vector_push(&list) = *row;
        for (size_t i = 0; row == builtin_metrics && declared && i < declared->count; i++)
            *vector_push(&list) = declared->items[i];
    }
    return list;
}

bool gate_applies(const struct gate *gate, const struct metric *metric, bool is_language_model)
{
    return gate->is_set ||
           (is_language_model ? metric != &latency_metric : !metric_is_of_tokens(metric));
}

bool gate_is_tested(const struct gate *gate, const struct metric *metric)
{
    return metric->sampled != EXACT &&
           (gate->is_set || (!gate->is_off && metric->gating == GATED_BY_DEFAULT));
}
