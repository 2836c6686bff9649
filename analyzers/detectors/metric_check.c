#include "analyzers/detectors/metric_check.h"

#include "analyzers/detectors/metric_parts.h"

static void explain(struct judgement *judgement)
{
    struct metric_details details = metric_details_of(judgement->detector->metric);
    if (details.explain)
        details.explain(judgement);
}

static void add_level(struct buffer *message, const struct metric_summary *summary)
{
    const struct metric *metric = summary->metric;
    buffer_add_text(message, metric_format(metric, summary->median).text);
    if (summary->p90.is_set && metric->better == LOWER_IS_BETTER)
        buffer_printf(message, "  (p90 %s, p99 %s)", metric_format(metric, summary->p90.value).text,
                      metric_format(metric, summary->p99.value).text);
    if (summary->is_mean)
        buffer_add_text(message, " on average");
    if (summary->traced)
        buffer_add_text(message, ", measured under a profiler");
}

static void state_alone(struct judgement *judgement)
{
    const struct gate *gate = &judgement->gate;
    const struct metric_summary *summary =
        side_summary(&judgement->new_side->result, judgement->detector->metric);
    /* The median of one trace that is still warming up says only how long the trace is. */
    if (summary->traced && summary->launches.count == 1 && summary->unsettled_drift < 0 &&
        !gate->budget.is_set)
        judgement_say(judgement,
                      "no steady figure: the times were still falling when the trace ended");
    else
        add_level(&judgement->message, summary);
    bool has_old = judgement->stored || judgement->old_side,
         wants_old = gate->max_regression.is_set || (gate->is_set && !gate->budget.is_set);
    if (judgement->stored_differs)
        judgement_because(judgement, "%s was measured in another environment: %s",
                          judgement->old_name, judgement->stored_differs);
    else if (has_old)
        judgement_because(judgement, "%s has no value for this metric", judgement->old_name);
    if (wants_old || has_old) {
        judgement->status = STATUS_NOT_COMPARABLE;
        judgement_next(judgement,
                       judgement->old_side
                           ? "measure both versions in the same way, on the same machine"
                       : judgement->stored
                           ? "run on this machine while it is quiet and store that with 'perfgate "
                             "accept', or name an old version with against: in the benchmark"
                           : "name an old version with against: in the benchmark, or store this "
                             "run as a baseline with 'perfgate accept'");
    } else if (!gate->is_set) {
        judgement->status = STATUS_NOT_CHECKED;
    }
    if (!gate->budget.is_set || judgement->status == STATUS_NOT_COMPARABLE)
        judgement_say(judgement, "; nothing to compare with");
}

/* Only a built-in time of each inference has the delay taken out. */
static void state_delay(struct judgement *judgement)
{
    const double notable_share = 0.05;
    struct comparison *found = judgement->evidence.comparison;
    const struct side_result *side = &judgement->new_side->result;
    if (found->metric->sampled != EACH_INFERENCE || found->metric->is_declared ||
        !side->delay_share.is_set || side->times_include_delay)
        return;
    if (found->metric->unit_kind == UNIT_DURATION)
        found->elapsed_ns =
            round(optional_or(found->new, found->value.value) / (1 - side->delay_share.value));
    if (side->delay_share.value >= notable_share)
        judgement_say(judgement, "; waiting for other work (%s) is not counted",
                      format_share(side->delay_share.value).text);
}

/* Its median says only how long the launches happened to be. */
static void refuse_unsettled(struct judgement *judgement)
{
    const struct metric *metric = judgement->detector->metric;
    double drift = side_summary(&judgement->new_side->result, metric)->unsettled_drift;
    if (drift == 0 || judgement->status == STATUS_FAIL)
        return;
    bool worsens = metric_regression(metric, drift) > 0;
    judgement->status = worsens ? STATUS_FAIL : STATUS_INCONCLUSIVE;
    judgement_say(judgement, " so far, but the value never settles");
    judgement_because(
        judgement,
        "most launches were still getting %s when they ended, changing by %s from start to end",
        worsens ? metric_word_for_worse(metric) : metric_word_for_better(metric),
        format_change(drift).text);
    judgement_next(judgement, worsens ? "find what grows from one inference to the next"
                                      : "let each launch run for longer, until the value settles");
}

static bool breaks_budget(const struct judgement *judgement)
{
    const struct comparison *found = judgement->evidence.comparison;
    return judgement->gate.budget.is_set &&
           metric_is_worse(found->metric, found->value.value, judgement->gate.budget.value);
}

static void state_budget(struct judgement *judgement)
{
    static const char *const words[][2] = {
        [LOWER_IS_BETTER] = {"within the budget", "over the budget"},
        [HIGHER_IS_BETTER] = {"meets the required minimum", "under the required minimum"}};
    const struct metric *metric = judgement->detector->metric;
    judgement_say(judgement, "; %s of %s", words[metric->better][breaks_budget(judgement)],
                  metric_format(metric, judgement->gate.budget.value).text);
}

static void apply_budget(struct judgement *judgement)
{
    struct comparison *found = judgement->evidence.comparison;
    found->budget = judgement->gate.budget;
    state_budget(judgement);
    if (!breaks_budget(judgement)) {
        refuse_unsettled(judgement);
        return;
    }
    judgement->status = STATUS_FAIL;
    judgement_because(judgement, "the budget applies to the new version's median, which is %s",
                      metric_format(found->metric, found->value.value).text);
    judgement_next(judgement,
                   found->metric->better == LOWER_IS_BETTER
                       ? "bring the value under the budget, or raise gates.%s.budget"
                       : "bring the value up to the minimum, or lower gates.%s.budget",
                   found->metric->name);
}

static struct comparison *start_comparison(struct judgement *judgement)
{
    struct comparison *found = finding_comparison(&judgement->evidence);
    found->metric = judgement->detector->metric;
    found->value = side_value(&judgement->new_side->result, found->metric);
    return found;
}

static void judge_sampled(struct judgement *judgement)
{
    const struct metric *metric = start_comparison(judgement)->metric;
    if (metric->percentile)
        judgement_say(judgement, "%s: ", metric->percentile);
    if (metric->is_per_output)
        judgement_say(judgement,
                      "for each %s: ", or_empty(judgement->new_side->result.workload.output_unit));
    if (judgement->new_side->is_unchanged)
        judgement_say(judgement, "not compared: both versions are the same");
    else if (!comparison_judge(judgement))
        state_alone(judgement);
    explain(judgement);

    if (judgement->status == STATUS_FAIL && judgement->next.length == 0)
        judgement_next(judgement,
                       "fix the regression; or, if it is intended, add an entry under waivers: in "
                       "the config, or raise gates.%s.max_regression",
                       metric->name);
    if (judgement->gate.budget.is_set)
        apply_budget(judgement);
    state_delay(judgement);
    const struct comparison *found = judgement->evidence.comparison;
    if (judgement->status == STATUS_PASS && found->slow_one_in > 1 && !found->improved)
        judgement_because(judgement,
                          "enough inferences were timed to notice a slow one as rare as 1 in %zu",
                          found->slow_one_in);
}

static void judge_exact(struct judgement *judgement)
{
    struct comparison *found = start_comparison(judgement);
    const struct metric *metric = found->metric;
    double value = found->value.value, old = json_number_or(judgement->old_facts, metric->key, NAN),
           limit = judgement->gate.max_regression.is_set || metric->default_limit > 0
                       ? gate_limit(&judgement->gate, metric)
                       : INFINITY;
    /* Any growth from 0, as of a model that planned no memory, is past every limit. */
    double change = isnan(old) || value == old ? 0 : old > 0 ? value / old - 1 : INFINITY;
    found->change = optional_of(isnan(old) ? NAN : change);
    found->regressed = metric_regression(metric, change) > limit + 1e-12;
    if (change != 0)
        judgement_say(judgement, "%s -> ", metric_format(metric, old).text);
    judgement_say(judgement, "%s", metric_format(metric, value).text);
    if (change != 0 && isfinite(change))
        judgement_say(judgement, "  (%s)", format_change(change).text);

    if (breaks_budget(judgement) || found->regressed) {
        judgement->status = STATUS_FAIL;
        judgement_next(judgement, "%s, or raise gates.%s.%s",
                       metric == &kv_cache_metric
                           ? "lower the benchmark's context, choose a smaller cache_type"
                           : "shrink the model",
                       metric->name, breaks_budget(judgement) ? "budget" : "max_regression");
    }
    if (breaks_budget(judgement)) {
        state_budget(judgement);
    } else if (found->regressed) {
        judgement_say(judgement, "; the limit is %s", format_share(limit).text);
    } else if (isnan(old) && (judgement->gate.max_regression.is_set ||
                              (isfinite(limit) && (judgement->old_side || judgement->stored)))) {
        judgement->status = STATUS_NOT_COMPARABLE;
        judgement_say(judgement, "; nothing to compare with");
    }
    explain(judgement);
}

struct detector metric_detector(const struct metric *metric)
{
    return (struct detector){.name = metric->name,
                             .title = metric->title,
                             .short_title = metric->short_title,
                             .help = metric->help,
                             .needs = metric->needs,
                             .metric = metric,
                             .gating = metric->gating,
                             .source = metric->source,
                             .stored_fact = metric->key,
                             .judges_a_file = metric->sampled == EXACT,
                             .observe = metric_details_of(metric).observe,
                             .judge = metric->sampled == EXACT ? judge_exact : judge_sampled};
}
