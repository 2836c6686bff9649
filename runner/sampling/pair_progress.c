#include "runner/sampling/pair_progress.h"

#include "base/progress.h"

#include <math.h>

enum { LEAST_FOR_A_CHANGE = 2 };

/* The first that has failed, or else the first that keeps the pairs coming. */
static const struct metric *metric_to_watch(const struct sampler *sampler)
{
    const struct test_plan *plan = &sampler->plan;
    const struct metric *open = NULL;
    for (size_t i = 0; i < plan->tests.count; i++) {
        const struct test_plan one = {{&plan->tests.items[i], 1, 1}, plan->false_alarms};
        struct test_progress progress = test_plan_progress(&one, &sampler->samples->pairs);
        if (progress.failed > 0)
            return plan->tests.items[i].metric;
        if (progress.open > 0 && !open)
            open = plan->tests.items[i].metric;
    }
    return open ? open : plan->tests.count > 0 ? plan->tests.items[0].metric : &latency_metric;
}

static void add_change(struct buffer *out, const struct sampler *sampler)
{
    const struct metric *metric = metric_to_watch(sampler);
    struct paired_values values = paired_values(&sampler->samples->pairs, metric);
    if (values.log_ratios.count >= LEAST_FOR_A_CHANGE) {
        struct change of_cost = paired_change(&values, sampler->plan.false_alarms),
                      change = change_of_value(metric, of_cost);
        buffer_printf(out, ", %s %s", metric->name, format_change(change.estimate).text);
        if (isfinite(of_cost.low) && isfinite(of_cost.high))
            buffer_printf(out, " (%s to %s)", format_change(change.low).text,
                          format_change(change.high).text);
    }
    paired_values_release(&values);
}

void pair_progress_show(const struct sampler *sampler, int64_t most_left_ns)
{
    struct buffer change = {0};
    add_change(&change, sampler);
    progress_step(sampler->label, "pair %zu%s, up to %s left", sampler->samples->pairs.count + 1,
                  buffer_text(&change), progress_time((double)most_left_ns).text);
    buffer_release(&change);
}
