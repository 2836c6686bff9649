#include "runner/launch/launch_values.h"

#include "base/clock.h"
#include "runner/runtimes/language.h"

#include <stdlib.h>

static bool is_among(const struct metric *metric, const metric_list *metrics)
{
    for (size_t i = 0; i < metrics->count; i++) {
        if (metrics->items[i] == metric)
            return true;
    }
    return false;
}

static void count_output(struct workload *workload, const json_t *per_output)
{
    workload->values_per_unit = json_number(per_output, "values");
    workload_set(workload, "counted_output", json_text(per_output, "output"));
    workload_set(workload, "counts_output", "1");
    if (json_has(per_output, "unit"))
        json_set_text(workload->description, "output_unit", json_text(per_output, "unit"));
    else
        json_set_format(workload->description, "output_unit", "%.15g value%s of output",
                        workload->values_per_unit, workload->values_per_unit == 1 ? "" : "s");
    json_add_document(&workload->identity, per_output);
}

bool launch_values_configure(struct workload *workload, const struct plan_case *planned,
                             enum side side, struct error *error)
{
    if (json_has(workload->side, "per_output"))
        count_output(workload, json_object_get(workload->side, "per_output"));
    const json_t *declarations = json_object_get(planned->benchmark, "metrics");
    if (json_object_size(declarations) > 0 && !workload->timing)
        workload_set(workload, "prints_times", "1");
    workload->may_be_unprinted = xcalloc(planned->metrics.count + 1, sizeof(bool));
    for (size_t i = 0; i < planned->metrics.count; i++) {
        const struct metric *metric = planned->metrics.items[i];
        const json_t *declaration = json_object_get(declarations, metric->name);
        if (!declaration)
            continue;
        struct pattern *pattern = pattern_compile(json_text(declaration, "pattern"), error);
        if (!pattern)
            return false;
        workload->may_be_unprinted[workload->patterns.count] =
            side == SIDE_OLD && is_among(metric, &planned->new_metrics);
        *vector_push(&workload->patterns) =
            (struct value_pattern){metric, pattern, json_text(declaration, "unit")};
    }
    return true;
}

static const char *printer_of(const struct launch *launch)
{
    return launch->workload->reads_logcat ? "app logged" : "command printed";
}

/* The times that the workload printed replace the length of the whole run. */
static bool take_times(struct launch *launch, const printed_list *times, struct error *error)
{
    launch->inferences.count = 0;
    for (size_t i = 0; i < times->count; i++) {
        int64_t duration_ns = (int64_t)(times->items[i].value + 0.5);
        *vector_push(&launch->inferences) =
            (struct interval){times->items[i].arrival_ns - duration_ns, duration_ns};
    }
    return times->count > 0 || launch_fail(launch, error,
                                           "zero inferences: timing.pattern matched nothing that "
                                           "the %s; compare the pattern with the output",
                                           printer_of(launch));
}

/* The first run settles whether an earlier revision prints a new metric. */
static bool take_metric(struct launch *launch, size_t index, const printed_list *found,
                        struct error *error)
{
    const struct workload *workload = launch->workload;
    const struct metric *metric = workload->patterns.items[index].metric;
    if (workload->may_be_unprinted[index] && found->count == 0)
        json_array_append_new(json_member_array(workload->description, "unprinted_metrics"),
                              json_string(metric->name));
    workload->may_be_unprinted[index] = false;
    if (json_lists(json_object_get(workload->description, "unprinted_metrics"), metric->name))
        return true;
    for (size_t i = 0; i < found->count; i++)
        *vector_push(values_for(&launch->values, metric)) = found->items[i].value;
    return found->count > 0 ||
           launch_fail(launch, error, "metrics.%s.pattern matched nothing that the %s; %s",
                       metric->name, printer_of(launch),
                       json_has(workload->side, "git")
                           ? "make the pattern match what that revision prints too; to rename or "
                             "remove a metric, use a separate change"
                           : "print that value on every run, or correct the pattern");
}

static bool take_printed(struct launch *launch, struct error *error)
{
    const value_patterns *patterns = &launch->log.patterns;
    printed_list *found = xcalloc(patterns->count, sizeof *found);
    bool ok = launch_log_take_values(&launch->log, clock_now_ns(), found, error);
    for (size_t i = 0; i < patterns->count; i++) {
        ok =
            ok && (patterns->items[i].metric->is_declared ? take_metric(launch, i, &found[i], error)
                                                          : take_times(launch, &found[i], error));
        free(found[i].items);
    }
    free(found);
    return ok;
}

static bool take_time_per_output(struct launch *launch, struct error *error)
{
    if (launch->output_sizes.count != launch->inferences.count)
        return fail_system(error, "perfgate-probe did not count the outputs; use perfgate and "
                                  "perfgate-probe from the same build");
    for (size_t i = 0; i < launch->inferences.count; i++) {
        double units = launch->output_sizes.items[i] / launch->workload->values_per_unit;
        if (units == 0)
            return fail_system(error,
                               "the output that per_output counts is empty; give the model inputs "
                               "that produce some output, or name another output under per_output");
        *vector_push(values_for(&launch->values, &latency_per_output_metric)) =
            (double)launch->inferences.items[i].duration_ns / units;
    }
    return true;
}

static void take_token_rates(struct launch *launch)
{
    bool is_prompt = launch->phase == PHASE_PROMPT;
    double tokens = is_prompt ? language_prompt_tokens(launch->workload->side) : 1;
    for (size_t i = 0; i < launch->inferences.count; i++) {
        double time_ns = (double)MAX(launch->inferences.items[i].duration_ns, 1);
        *vector_push(values_for(&launch->values, is_prompt ? &prefill_metric : &decode_metric)) =
            tokens * NS_PER_S / time_ns;
        if (i < launch->first_token_ns.count)
            *vector_push(values_for(&launch->values, &first_token_metric)) =
                time_ns + launch->first_token_ns.items[i];
    }
}

bool launch_values_take(struct launch *launch, struct error *error)
{
    if (launch->workload->runtime->runs_language_models)
        take_token_rates(launch);
    return (launch->log.patterns.count == 0 || take_printed(launch, error)) &&
           (launch->workload->values_per_unit == 0 || take_time_per_output(launch, error));
}
