#include "reports/leading.h"

#include "base/clock.h"

#include <stdlib.h>

static void add_once(metric_list *metrics, const struct metric *metric, bool is_declared)
{
    if (!metric || !metric_leads(metric) || metric->is_declared != is_declared)
        return;
    for (size_t i = 0; i < metrics->count; i++) {
        if (metrics->items[i] == metric)
            return;
    }
    *vector_push(metrics) = metric;
}

/* The checks are in the config's order, and a metric whose gate is off has none. */
static void add_kind(metric_list *metrics, const struct case_result *judged, bool is_declared)
{
    for (size_t i = 0; i < judged->checks.count; i++)
        add_once(metrics, check_comparison(&judged->checks.items[i])->metric, is_declared);
    metric_list measured = {0};
    side_add_leading_metrics(&judged->side, &measured);
    for (size_t i = 0; i < measured.count; i++)
        add_once(metrics, measured.items[i], is_declared);
    free(measured.items);
}

metric_list leading_metrics(const struct case_result *judged)
{
    metric_list metrics = {0};
    add_kind(&metrics, judged, true);
    add_kind(&metrics, judged, false);
    return metrics;
}

const struct metric *leading_metric(const struct case_result *judged)
{
    const struct comparison *worst = NULL;
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        const struct comparison *compared = check_comparison(check);
        if (check->status == STATUS_FAIL && check_leads(check) &&
            (!worst || comparison_regression(compared) > comparison_regression(worst)))
            worst = compared;
    }
    if (worst)
        return worst->metric;
    metric_list metrics = leading_metrics(judged);
    const struct metric *first = metrics.count > 0 ? metrics.items[0] : NULL;
    free(metrics.items);
    return first;
}

const struct check *metric_check(const struct case_result *judged, const struct metric *metric)
{
    return metric ? case_check(judged, metric->name) : NULL;
}

struct optional leading_change_ns(const struct case_result *judged,
                                  const struct comparison *compared)
{
    const struct metric *metric = compared->metric;
    double new = compared->new.value, old = compared->old.value;
    if (!metric || !(new > 0 && old > 0))
        return (struct optional){0};
    size_t tokens = metric->is_of_prompt ? judged->side.workload.language.prompt_tokens : 1;
    return optional_of(metric->better == LOWER_IS_BETTER
                           ? new - old
                           : (double)tokens *NS_PER_S *(1 / new - 1 / old));
}

bool check_leads(const struct check *check)
{
    const struct metric *metric = check_comparison(check)->metric;
    return metric && metric_leads(metric);
}
