/* Sets a sampled metric against the other side or the baseline, and words the outcome. */
#include "analyzers/detectors/metric_parts.h"
#include "analyzers/stats/stored.h"
#include "base/text.h"

#include <stdlib.h>

enum { LEAST_LAUNCHES_APART = 5 };
/* Each side has one, and they do not take turns. */
static const double DRIFT_BETWEEN_LONG_RUNS = 0.03;

/* Decided on the metric's cost (see stats/paired.h), and stated on its value. */
struct test {
    struct judgement *judgement;
    const struct metric *metric;
    struct comparison *found;
    double limit;       /* on the value */
    struct change cost; /* its change */
    double shown_low;   /* in place of `cost.low`, if that allows for drift; else NaN */
    double old_value;
};

static double limit_on_cost(const struct test *test, double times)
{
    return cost_limit(test->metric, times * test->limit);
}

/* A change of the value that is this much worse. */
static struct formatted format_regression(const struct test *test, double size)
{
    return format_change(metric_regression(test->metric, size));
}

static void record_change(const struct test *test)
{
    struct comparison *found = test->found;
    struct change shown = test->judgement->decided = test->cost;
    shown.low = isnan(test->shown_low) ? shown.low : test->shown_low;
    struct change change = change_of_value(test->metric, shown);
    found->change = optional_of(change.estimate);
    found->change_low = optional_of(change.low);
    found->change_high = optional_of(change.high);
    found->limit = optional_of(test->limit);
    found->error_rate = optional_of(test->judgement->false_alarms);
    found->old = optional_of(metric_round(test->metric, test->old_value));
    found->new = optional_of(metric_round(test->metric, test->old_value * (1 + change.estimate)));
}

static void word_change(const struct test *test)
{
    const struct comparison *found = test->found;
    struct buffer *message = &test->judgement->message;
    bool is_cost = test->metric->better == LOWER_IS_BETTER;
    buffer_printf(message, "%s -> %s  (%s, ", metric_format(test->metric, found->old.value).text,
                  metric_format(test->metric, found->new.value).text,
                  format_change(found->change.value).text);
    if (isfinite(test->cost.low))
        buffer_printf(message, "very likely %s to %s",
                      format_change(optional_or(found->change_low, -1)).text,
                      format_change(optional_or(found->change_high, INFINITY)).text);
    else if (test->cost.high <= limit_on_cost(test, 1))
        buffer_printf(message, "very likely at %s %s", is_cost ? "most" : "least",
                      format_regression(test, limit_of_value(test->metric, test->cost.high)).text);
    else
        buffer_add_text(message, "too few launches to be sure");
    buffer_printf(message, ", limit %s%s)", is_cost ? "" : "-", format_share(test->limit).text);
}

static void state(const struct test *test)
{
    struct judgement *judgement = test->judgement;
    record_change(test);
    word_change(test);
    double limit = limit_on_cost(test, 1);
    if (test->cost.low > limit) {
        judgement_regress(judgement);
    } else if (test->cost.high > limit && test->cost.high < limit_on_cost(test, AT_THE_LIMIT)) {
        judgement->status = STATUS_WARN;
        judgement_because(judgement,
                          "the change may be just past the limit; it passes because it is very "
                          "likely no worse than %s, which is %g times the limit",
                          format_regression(test, AT_THE_LIMIT * test->limit).text, AT_THE_LIMIT);
    } else if (test->cost.high > limit) {
        judgement->status = STATUS_INCONCLUSIVE;
    }
}

static void state_improvement(const struct test *test)
{
    test->found->improved = true;
    buffer_printf(&test->judgement->message, "; %s", metric_word_for_better(test->metric));
}

static void state_what_it_could_see(const struct test *test)
{
    if (!isfinite(test->cost.low))
        return;
    double detectable = limit_of_value(
        test->metric,
        (1 + limit_on_cost(test, 1)) * (1 + test->cost.estimate) / (1 + test->cost.low) - 1);
    test->found->detectable_change = optional_of(metric_regression(test->metric, detectable));
    if (test->judgement->status == STATUS_INCONCLUSIVE)
        judgement_because(test->judgement,
                          "the measurements are too uncertain to decide: only a change of %s or "
                          "worse would have failed",
                          format_regression(test, detectable).text);
}

static size_t pairs_needed(const struct test *test, const series *ratios)
{
    double limit = limit_on_cost(test, 1), near = limit_on_cost(test, AT_THE_LIMIT),
           false_alarms = test->judgement->false_alarms;
    /* While no change at all is still likely, that is the case to plan for. */
    double assumed =
        test->cost.low <= 0 && test->cost.estimate < 2 * limit ? 0 : test->cost.estimate;
    size_t needed = change_pairs_needed(ratios->items, ratios->count, assumed, limit, false_alarms);
    if (assumed < near)
        needed = MIN(
            needed, change_pairs_needed(ratios->items, ratios->count, assumed, near, false_alarms));
    /* That many decide only half of all runs. And advice must exceed the time in force. */
    return 2 * MAX(needed, ratios->count);
}

static void state_time_needed(const struct test *test, const series *ratios)
{
    struct judgement *judgement = test->judgement;
    size_t least = change_least_pairs(judgement->false_alarms), needed = pairs_needed(test, ratios);
    double spent_ns = 0;
    for (size_t i = 0; i < judgement->pairs->count; i++)
        spent_ns += judgement->pairs->items[i].duration_ns + judgement->pairs->items[i].spared_ns;
    test->found->needed_ns = round(spent_ns / (double)judgement->pairs->count * (double)needed);
    if (ratios->count < least)
        judgement_because(judgement,
                          "there was time for %zu pair%s of launches, and it takes at least %zu to "
                          "prove a change",
                          ratios->count, plural(ratios->count), least);
    if (needed >= 2 * (size_t)MOST_PAIRS)
        judgement_next(judgement,
                       "use a quieter machine, or change gates.%s.max_regression; even a "
                       "sampling.max_time of %s would not decide this",
                       test->metric->name, format_duration(test->found->needed_ns).text);
    else
        judgement_next(judgement,
                       "raise sampling.max_time to about %s (%zu pairs of launches, up from %zu), "
                       "or use a quieter machine",
                       format_duration(test->found->needed_ns).text, needed, ratios->count);
}

static void state_what_pairs_leave_open(const struct test *test, const struct paired_values *values)
{
    struct judgement *judgement = test->judgement;
    test->found->slow_one_in = values->slow_one_in;
    if (judgement->status != STATUS_INCONCLUSIVE)
        return;
    double mean = expm1(values->log_mean_ratio), limit = limit_on_cost(test, 1);
    if (mean > limit && test->cost.estimate <= limit)
        judgement_because(judgement,
                          "most launches are within the limit, but the average change is %s, so a "
                          "few of them are much %s",
                          format_regression(test, limit_of_value(test->metric, mean)).text,
                          metric_word_for_worse(test->metric));
    if (fabs(values->log_doubt) > log1p(limit))
        judgement_because(judgement,
                          "other work on the machine delayed the %s version, and may account for "
                          "up to %s of its time",
                          values->log_doubt > 0 ? "new" : "old",
                          format_share(-expm1(-fabs(values->log_doubt))).text);
}

static void compare_pairs(struct test *test)
{
    struct judgement *judgement = test->judgement;
    struct paired_values values = paired_values(judgement->pairs, test->metric);
    const series *ratios = &values.log_ratios;
    if (ratios->count > 0) {
        test->cost = paired_change(&values, judgement->false_alarms);
        test->old_value = stats_median(values.old_values.items, values.old_values.count);
        state(test);
        test->found->pairs = ratios->count;
        if (test->cost.high < 0 &&
            change_is_improvement(ratios->items, ratios->count, judgement->false_alarms))
            state_improvement(test);
        state_what_it_could_see(test);
        state_what_pairs_leave_open(test, &values);
        if (judgement->status == STATUS_INCONCLUSIVE)
            state_time_needed(test, ratios);
    }
    for (size_t i = 0; test->metric->sampled == EACH_INFERENCE && i < ratios->count; i++)
        *vector_push(&test->found->pair_changes) =
            round(expm1(metric_regression(test->metric, ratios->items[i])) * 1e5) / 1e5;
    paired_values_release(&values);
}

static bool has_means(const struct observed_side *side, const struct metric *metric)
{
    const struct metric_summary *summary = side_summary(&side->result, metric);
    return summary && summary->launch_means.count > 0;
}

/* Means, where both sides have them, since a median hides a rare slow value. */
static series launch_costs(const struct observed_side *side, const struct metric *metric,
                           bool by_mean)
{
    const struct metric_summary *summary = side_summary(&side->result, metric);
    return summary ? costs_of(metric, by_mean ? &summary->launch_means : &summary->launches)
                   : (series){0};
}

static void qualify_apart(const struct test *test, const series *new, const series *old,
                          double drift)
{
    struct judgement *judgement = test->judgement;
    size_t fewest = MIN(new->count, old->count);
    if (test->metric->is_sustained) {
        if (judgement->status == STATUS_INCONCLUSIVE)
            judgement_next(
                judgement,
                "give the benchmark a longer sustain: time, or raise gates.%s.max_regression",
                test->metric->name);
    } else if (fewest < LEAST_LAUNCHES_APART) {
        judgement_because(judgement,
                          "the %s version has %zu launch%s, and a verdict takes at least %d",
                          new->count < old->count ? "new" : "old", fewest, fewest == 1 ? "" : "es",
                          LEAST_LAUNCHES_APART);
        judgement_next(judgement, "launch the benchmark more times, or let 'perfgate run' measure "
                                  "both versions, by adding against: to the benchmark");
    } else if (change_from_launches(old, new, drift, judgement->false_alarms).low > 0) {
        state_improvement(test);
    } else if (judgement->status == STATUS_INCONCLUSIVE) {
        if (change_from_launches(new, old, 0, judgement->false_alarms).low > limit_on_cost(test, 1))
            judgement_because(judgement, "the versions were measured at different times, and two "
                                         "runs of the same build can differ by this much");
        judgement_next(judgement, "let 'perfgate run' measure both versions together, by adding "
                                  "against: to the benchmark; or, if you know how much two runs of "
                                  "one build differ, pass that, as in --drift 1%%");
    }
}

static void compare_apart(struct test *test)
{
    struct judgement *judgement = test->judgement;
    bool by_mean = has_means(judgement->new_side, test->metric) &&
                   has_means(judgement->old_side, test->metric);
    series new = launch_costs(judgement->new_side, test->metric, by_mean),
           old = launch_costs(judgement->old_side, test->metric, by_mean);
    double drift = test->metric->is_sustained ? DRIFT_BETWEEN_LONG_RUNS
                                              : optional_or(judgement->new_side->drift, -1);
    if (new.count > 0 && old.count > 0) {
        /* Both sides are shown by their medians, so the interval must hold that change too. */
        struct change means = change_from_launches(&new, &old, drift, judgement->false_alarms);
        double old_cost = stats_median(old.items, old.count),
               change = stats_median(new.items, new.count) / old_cost - 1;
        test->cost = (struct change){change, fmin(means.low, change), fmax(means.high, change)};
        test->old_value = cost_of(test->metric, old_cost);
        if (MIN(new.count, old.count) < LEAST_LAUNCHES_APART && !test->metric->is_sustained)
            test->cost = (struct change){test->cost.estimate, -INFINITY, INFINITY};
        /* Drift only raises the bar for a failure. It is no part of what the launches show. */
        if (isfinite(test->cost.low))
            test->shown_low = fmin(change_from_launches(&new, &old, 0, FALSE_PASSES).low, change);
        state(test);
        state_what_it_could_see(test);
        qualify_apart(test, &new, &old, drift);
    }
    free(new.items);
    free(old.items);
}

static void qualify_stored(const struct test *test, size_t runs, size_t launches)
{
    struct judgement *judgement = test->judgement;
    test->found->baseline_runs = runs;
    if (test->metric->least_drift == 0 && test->limit > gate_limit(&judgement->gate, test->metric))
        judgement_say(judgement,
                      runs < RUNS_TO_KNOW_DRIFT
                          ? "; the limit stays wide until the baseline has 5 runs, and it has %zu"
                          : "; the limit is widened to cover the noise of the baseline's %zu runs",
                      runs);
    if (judgement->status != STATUS_INCONCLUSIVE)
        return;
    if (launches >= LEAST_LAUNCHES_APART)
        judgement_next(judgement, "stored timings are too noisy to decide this; add against: to "
                                  "the benchmark, which measures both versions together");
    else
        judgement_next(
            judgement,
            "there was time for only %zu launch%s; raise sampling.max_time, or set gates.%s to off",
            launches, launches == 1 ? "" : "es", test->metric->name);
}

static void compare_stored(struct test *test)
{
    struct judgement *judgement = test->judgement;
    series values = baseline_values(judgement->stored, test->metric),
           means = baseline_values(judgement->stored, metric_for_mean(test->metric));
    bool by_mean = has_means(judgement->new_side, test->metric) && means.count >= values.count;
    free(by_mean ? values.items : means.items);
    values = by_mean ? means : values;
    series launches = launch_costs(judgement->new_side, test->metric, by_mean),
           runs = costs_of(test->metric, &values);
    if (runs.count > 0 && launches.count > 0) {
        struct change *cost = &test->cost;
        *cost = change_from_stored(&launches, &runs, judgement->false_alarms);
        test->old_value = stats_median(values.items, values.count);
        test->limit = stored_limit(test->metric, &judgement->gate, &values);
        cost->low = fmin(cost->low, cost->estimate - test->metric->least_drift / test->old_value);
        state(test);
        if (runs.count >= RUNS_TO_KNOW_DRIFT && log1p(cost->estimate) < log1p(cost->low) / 2 &&
            cost->estimate < 0)
            state_improvement(test);
        state_what_it_could_see(test);
        qualify_stored(test, runs.count, launches.count);
    }
    free(launches.items);
    free(values.items);
    free(runs.items);
}

/* A command is never cleared, since its fingerprint covers only what perfgate can see of it. */
static void clear_the_same_bytes(struct judgement *judgement)
{
    const struct workload_description *workload = &judgement->new_side->result.workload;
    const char *other = judgement->old_side ? judgement->old_side->result.workload.fingerprint
                        : judgement->stored ? judgement->stored->fingerprint
                                            : NULL;
    bool is_in_doubt = judgement->status == STATUS_FAIL ||
                       (judgement->status == STATUS_INCONCLUSIVE && judgement->stored);
    if (!is_in_doubt || !workload->library_sha256 || !other ||
        !same_text(other, workload->fingerprint))
        return;
    judgement->status = STATUS_WARN;
    judgement_because(judgement,
                      "the model, runtime and settings are byte for byte the same as in %s, so "
                      "suspect the machine and not the change",
                      judgement->old_name);
    judgement_next(judgement,
                   "look for what changed on the machine; 'perfgate calibrate' measures its noise");
}

bool comparison_judge(struct judgement *judgement)
{
    const struct metric *metric = judgement->detector->metric;
    struct test test = {.judgement = judgement,
                        .metric = metric,
                        .found = finding_comparison(&judgement->evidence),
                        .limit = gate_limit(&judgement->gate, metric),
                        .shown_low = NAN};
    if (judgement->stored_differs)
        return false;
    (judgement->pairs && !metric->is_sustained ? compare_pairs
     : judgement->old_side                     ? compare_apart
                                               : compare_stored)(&test);
    clear_the_same_bytes(judgement);
    return test.found->limit.is_set;
}
