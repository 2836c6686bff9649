/* Latency and peak memory: figures that differ from launch to launch, judged by an interval. */
#include "analyzers/detectors/causes.h"
#include "analyzers/stats/stats.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum { RUNS_TO_KNOW_DRIFT = 5 };

struct noisy_figure {
    const char *metric;
    struct figure (*format)(double value);
    double default_limit;
    /* What a stored figure may be off by, even when every launch agrees. */
    double least_drift;
    bool is_timing;
    double (*pair_value)(const json_t *side_of_pair, size_t turn);
};

struct comparison {
    struct change change;
    double old_value;
    size_t samples;
};

static double turn_time(const json_t *side_of_pair, size_t turn)
{
    return json_number_value(json_array_get(json_object_get(side_of_pair, "turns_ns"), turn));
}

static double pair_peak(const json_t *side_of_pair, size_t turn)
{
    (void)turn;
    return json_number(side_of_pair, "peak_memory_bytes");
}

static struct comparison compare_pairs(const struct noisy_figure *figure, const json_t *pairs)
{
    series ratios = {0}, turn_ratios = {0}, old_values = {0};
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *new = json_object_get(json_array_get(pairs, i), "new"),
                     *old = json_object_get(json_array_get(pairs, i), "old");
        turn_ratios.count = 0;
        for (size_t turn = 0; turn < json_array_size(json_object_get(new, "turns_ns")); turn++) {
            *vector_push(&turn_ratios) =
                log_ratio(figure->pair_value(new, turn), figure->pair_value(old, turn));
            *vector_push(&old_values) = figure->pair_value(old, turn);
        }
        *vector_push(&ratios) = stats_median(turn_ratios.items, turn_ratios.count);
    }
    struct comparison comparison = {change_from_pairs(ratios.items, ratios.count),
                                    stats_median(old_values.items, old_values.count), ratios.count};
    free(ratios.items);
    free(turn_ratios.items);
    free(old_values.items);
    return comparison;
}

static struct comparison compare_stored(const struct noisy_figure *figure, const json_t *metric,
                                        const json_t *stored)
{
    series launches = {0}, runs = {0};
    const json_t *launch_list = json_object_get(metric, "launches"),
                 *run_list = json_object_get(stored, "runs");
    for (size_t i = 0; i < json_array_size(launch_list); i++)
        *vector_push(&launches) = json_number_value(json_array_get(launch_list, i));
    for (size_t i = 0; i < json_array_size(run_list); i++) {
        if (json_number(json_array_get(run_list, i), figure->metric) > 0)
            *vector_push(&runs) = json_number(json_array_get(run_list, i), figure->metric);
    }
    struct comparison comparison = {
        change_from_stored(launches.items, launches.count, runs.items, runs.count),
        stats_median(runs.items, runs.count), runs.count};
    if (runs.count > 0)
        comparison.change.low =
            fmin(comparison.change.low,
                 comparison.change.estimate - figure->least_drift / comparison.old_value);
    free(launches.items);
    free(runs.items);
    return comparison;
}

static void state_comparison(const struct noisy_figure *figure, struct comparison comparison,
                             double limit, struct judgement *judgement)
{
    struct change change = comparison.change;
    double new_value = comparison.old_value * (1 + change.estimate);
    json_set_real(judgement->evidence, "change", change.estimate);
    json_set_real(judgement->evidence, "change_low", change.low);
    json_set_real(judgement->evidence, "change_high", change.high);
    json_set_real(judgement->evidence, "limit", limit);
    json_set_whole(judgement->evidence, figure->is_timing ? "old_ns" : "old_bytes",
                   comparison.old_value);
    json_set_whole(judgement->evidence, figure->is_timing ? "new_ns" : "new_bytes", new_value);
    json_set_whole(judgement->evidence, judgement->old_side ? "pairs" : "baseline_runs",
                   (double)comparison.samples);

    buffer_printf(&judgement->message, "%s -> %s  (%s, ", figure->format(comparison.old_value).text,
                  figure->format(new_value).text, format_change(change.estimate).text);
    if (isfinite(change.high))
        buffer_printf(&judgement->message, "interval %s to %s", format_change(change.low).text,
                      format_change(change.high).text);
    else
        buffer_add_text(&judgement->message, "too few launches for an interval");
    buffer_printf(&judgement->message, ", limit %s)", format_share(limit).text);

    if (change.low > limit)
        judgement->status = STATUS_FAIL;
    else if (change.high > limit)
        judgement->status = STATUS_INCONCLUSIVE;
}

/* A command's fingerprint covers only what perfgate can see of it. */
static bool is_same_workload(const json_t *workload, const json_t *other)
{
    return json_has(workload, "library_sha256") &&
           json_text_is(other, "fingerprint", json_text(workload, "fingerprint"));
}

static void qualify_stored(const struct noisy_figure *figure, size_t runs,
                           struct judgement *judgement)
{
    if (judgement->status == STATUS_FAIL &&
        is_same_workload(json_object_get(judgement->new_side, "workload"), judgement->stored)) {
        judgement->status = STATUS_WARN;
        judgement_because(
            judgement, "the model, runtime and settings are byte for byte those of the baseline, "
                       "so suspect the machine and not the change");
    } else if (judgement->status == STATUS_FAIL && figure->is_timing && runs < RUNS_TO_KNOW_DRIFT) {
        judgement->status = STATUS_WARN;
        judgement_because(judgement,
                          "this only warns: the baseline holds %zu run%s, and needs %d to know the "
                          "drift between them",
                          runs, plural(runs), RUNS_TO_KNOW_DRIFT);
    }
    if (judgement->status == STATUS_WARN || judgement->status == STATUS_INCONCLUSIVE)
        buffer_printf(
            &judgement->next,
            "a stored figure is weak evidence; compare with against:, or accept more runs");
}

static void state_alone(const struct noisy_figure *figure, const json_t *metric,
                        struct judgement *judgement)
{
    buffer_add_text(&judgement->message, figure->format(json_number(metric, "median")).text);
    if (json_has(metric, "p90"))
        buffer_printf(&judgement->message, "  (p90 %s, p99 %s)",
                      figure->format(json_number(metric, "p90")).text,
                      figure->format(json_number(metric, "p99")).text);
    if (json_flag(metric, "is_mean"))
        buffer_add_text(&judgement->message, " on average");
    if (json_flag(metric, "traced"))
        buffer_add_text(&judgement->message, ", traced");

    bool wants_comparison = json_has(judgement->gate, "max_regression") ||
                            (judgement->gate && !json_has(judgement->gate, "budget"));
    if (judgement->stored_differs)
        judgement_because(judgement, "the baseline's figure is from another environment: %s",
                          judgement->stored_differs);
    else if (wants_comparison)
        judgement_because(judgement, "there is nothing to compare it with yet");
    if (wants_comparison || (judgement->stored_differs && !judgement->gate)) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(&judgement->next,
                        "add against: to the benchmark, or store this run with 'perfgate accept'");
    } else if (!judgement->gate) {
        judgement->status = STATUS_NOT_CHECKED;
        buffer_add_text(&judgement->message, "; nothing to compare with");
    }
}

static void apply_budget(const struct noisy_figure *figure, double median,
                         struct judgement *judgement)
{
    if (!json_has(judgement->gate, "budget"))
        return;
    double budget = json_number(judgement->gate, "budget");
    json_set_whole(judgement->evidence, figure->is_timing ? "budget_ns" : "budget_bytes", budget);
    buffer_printf(&judgement->message, "; %s the budget of %s", median > budget ? "over" : "within",
                  figure->format(budget).text);
    if (median <= budget)
        return;
    judgement->status = STATUS_FAIL;
    judgement_because(judgement, "running alone, its median is %s", figure->format(median).text);
    buffer_set_length(&judgement->next, 0);
    buffer_printf(&judgement->next, "bring it down, or raise gates.%s.budget",
                  figure->is_timing ? "latency" : "peak_memory");
}

static void judge_figure(const struct noisy_figure *figure, struct judgement *judgement)
{
    const json_t *metric =
        json_object_get(json_object_get(judgement->new_side, "metrics"), figure->metric);
    double limit = json_number_or(judgement->gate, "max_regression", figure->default_limit);
    if (json_flag(judgement->new_side, "unchanged")) {
        buffer_add_text(&judgement->message, "not compared: both sides are the same");
        apply_budget(figure, json_number(metric, "median"), judgement);
        return;
    }
    struct comparison comparison = {0};
    if (judgement->old_side)
        comparison = compare_pairs(figure, judgement->pairs);
    else if (judgement->stored && !judgement->stored_differs)
        comparison = compare_stored(figure, metric, judgement->stored);

    if (comparison.samples == 0)
        state_alone(figure, metric, judgement);
    else
        state_comparison(figure, comparison, limit, judgement);
    if (comparison.samples > 0 && !judgement->old_side)
        qualify_stored(figure, comparison.samples, judgement);
    else if (judgement->status == STATUS_INCONCLUSIVE)
        buffer_printf(&judgement->next,
                      "%zu pair%s could not tell; raise sampling.max_time, or quieten the machine",
                      comparison.samples, plural(comparison.samples));
    apply_budget(figure, json_number(metric, "median"), judgement);
}

static json_t *observe_metric(const struct evidence *evidence, const char *name,
                              const char *median_key)
{
    const json_t *metric = json_object_get(evidence->metrics, name);
    if (!metric)
        return NULL;
    json_t *finding = json_object();
    json_set_whole(finding, median_key, json_number(metric, "median"));
    return finding;
}

static json_t *observe_latency(const struct evidence *evidence, json_t *facts)
{
    (void)facts;
    return observe_metric(evidence, "latency_ns", "median_ns");
}

static void judge_latency(struct judgement *judgement)
{
    static const struct noisy_figure latency = {
        "latency_ns", format_duration, DEFAULT_LATENCY_LIMIT, 0, true, turn_time};
    judge_figure(&latency, judgement);
    causes_explain(judgement);
}

static json_t *observe_peak(const struct evidence *evidence, json_t *facts)
{
    (void)facts;
    return observe_metric(evidence, "peak_memory_bytes", "median_bytes");
}

static void judge_peak(struct judgement *judgement)
{
    static const struct noisy_figure peak = {
        "peak_memory_bytes", format_size, DEFAULT_MEMORY_LIMIT, MIB, false, pair_peak};
    judge_figure(&peak, judgement);
    if (judgement->status != STATUS_FAIL || !json_has(judgement->evidence, "change"))
        return;
    double growth_bytes = json_number(judgement->evidence, "new_bytes") -
                          json_number(judgement->evidence, "old_bytes");
    const json_t *spikes = json_at(judgement->new_side, "findings.allocation_spike");
    if (spikes && growth_bytes > 0)
        judgement_because(judgement, "it grew %s",
                          json_number(spikes, "spike_bytes") > growth_bytes / 2
                              ? "in inferences after warm-up"
                              : "at loading or in warm-up");
    if (judgement->next.length == 0)
        buffer_add_text(
            &judgement->next,
            "look for larger tensors or weights, or raise gates.peak_memory.max_regression");
}

const struct detector latency_detector = {
    .name = "latency",
    .needs = "timed inferences",
    .observe = observe_latency,
    .judge = judge_latency,
};

const struct detector peak_memory_detector = {
    .name = "peak_memory",
    .needs = "the process's memory",
    .observe = observe_peak,
    .judge = judge_peak,
};
