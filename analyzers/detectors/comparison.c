#include "analyzers/detectors/comparison.h"

#include "analyzers/stats/series.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_LAUNCHES_APART = 5 };

struct comparison {
    enum figure_kind kind;
    const char *metric;
    double limit;
    struct judgement *judgement;
    struct change change;
    double old_value;
};

struct formatted figure_format(enum figure_kind kind, double value)
{
    return kind == FIGURE_PEAK_MEMORY ? format_size(value) : format_duration(value);
}

void figure_set(json_t *evidence, const char *stem, enum figure_kind kind, double value)
{
    char *key = xprintf("%s_%s", stem, kind == FIGURE_PEAK_MEMORY ? "bytes" : "ns");
    json_set_whole(evidence, key, value);
    free(key);
}

static series launches_of(const json_t *side, const char *metric)
{
    const json_t *metrics = json_object_get(side, "metrics");
    return series_from_json(json_object_get(json_object_get(metrics, metric), "launches"));
}

static void state(const struct comparison *comparison)
{
    struct judgement *judgement = comparison->judgement;
    struct change change = comparison->change;
    double new_value = comparison->old_value * (1 + change.estimate);
    json_set_real(judgement->evidence, "change", change.estimate);
    json_set_real(judgement->evidence, "change_low", change.low);
    json_set_real(judgement->evidence, "change_high", change.high);
    json_set_real(judgement->evidence, "limit", comparison->limit);
    json_set_real(judgement->evidence, "error_rate", judgement->false_alarms);
    figure_set(judgement->evidence, "old", comparison->kind, comparison->old_value);
    figure_set(judgement->evidence, "new", comparison->kind, new_value);

    buffer_printf(&judgement->message, "%s -> %s  (%s, ",
                  figure_format(comparison->kind, comparison->old_value).text,
                  figure_format(comparison->kind, new_value).text,
                  format_change(change.estimate).text);
    if (isfinite(change.low))
        buffer_printf(&judgement->message, "interval %s to %s", format_change(change.low).text,
                      format_change(change.high).text);
    else if (change.high <= comparison->limit)
        buffer_printf(&judgement->message, "at most %s", format_change(change.high).text);
    else
        buffer_add_text(&judgement->message, "too few launches for an interval");
    buffer_printf(&judgement->message, ", limit %s)", format_share(comparison->limit).text);
    if (change.low > comparison->limit) {
        judgement->status = STATUS_FAIL;
        json_set_flag(judgement->evidence, "regressed", true);
    } else if (change.high > comparison->limit && change.high < AT_THE_LIMIT * comparison->limit) {
        judgement->status = STATUS_WARN;
        judgement_because(judgement,
                          "it may be just over its limit, and passes because it is under %s, which "
                          "is %g times the limit",
                          format_change(AT_THE_LIMIT * comparison->limit).text, AT_THE_LIMIT);
    } else if (change.high > comparison->limit) {
        judgement->status = STATUS_INCONCLUSIVE;
    }
}

static void state_improvement(const struct comparison *comparison)
{
    json_set_flag(comparison->judgement->evidence, "improved", true);
    buffer_add_text(&comparison->judgement->message,
                    comparison->kind == FIGURE_PEAK_MEMORY ? "; smaller" : "; faster");
}

static void state_what_it_could_see(const struct comparison *comparison)
{
    double detectable =
        (1 + comparison->limit) * (1 + comparison->change.estimate) / (1 + comparison->change.low) -
        1;
    if (!isfinite(comparison->change.low))
        return;
    json_set_real(comparison->judgement->evidence, "detectable_change", detectable);
    if (comparison->judgement->status == STATUS_INCONCLUSIVE)
        judgement_because(comparison->judgement,
                          "the smallest change that this run could have failed is %s",
                          format_change(detectable).text);
}

static void state_time_needed(const struct comparison *comparison, const series *ratios)
{
    struct judgement *judgement = comparison->judgement;
    size_t least = change_least_pairs(judgement->false_alarms);
    /* While no change at all is still likely, that is the case to plan for. */
    double assumed =
        comparison->change.low <= 0 && comparison->change.estimate < 2 * comparison->limit
            ? 0
            : comparison->change.estimate;
    size_t needed = change_pairs_needed(ratios->items, ratios->count, assumed, comparison->limit,
                                        judgement->false_alarms);
    if (assumed < AT_THE_LIMIT * comparison->limit)
        needed = MIN(needed, change_pairs_needed(ratios->items, ratios->count, assumed,
                                                 AT_THE_LIMIT * comparison->limit,
                                                 judgement->false_alarms));
    /* That many decide only half of all runs. Twice the pairs taken is more than the time in force.
     */
    needed = 2 * MAX(needed, ratios->count);
    double needed_ns = (pairs_total_ns(judgement->pairs, "duration_ns") +
                        pairs_total_ns(judgement->pairs, "spared_ns")) /
                       (double)json_array_size(judgement->pairs) * (double)needed;
    json_set_whole(judgement->evidence, "needed_ns", needed_ns);
    if (ratios->count < least)
        judgement_because(judgement, "with fewer than %zu pairs this gate can never fail", least);
    buffer_printf(&judgement->next, "%zu pair%s could not tell; ", ratios->count,
                  plural(ratios->count));
    if (needed >= 2 * (size_t)MOST_PAIRS)
        buffer_printf(
            &judgement->next,
            "even a sampling.max_time of %s would not, so move the limit or quieten the machine",
            format_duration(needed_ns).text);
    else
        buffer_printf(&judgement->next,
                      "raise sampling.max_time to about %s (%zu pairs), or quieten the machine",
                      format_duration(needed_ns).text, needed);
}

static bool compare_pairs(struct comparison *comparison)
{
    struct judgement *judgement = comparison->judgement;
    series ratios = {0}, old_values = {0};
    figure_read_pairs(judgement->pairs, comparison->metric, &ratios, &old_values);
    if (ratios.count > 0) {
        comparison->change = change_from_pairs(ratios.items, ratios.count, judgement->false_alarms);
        comparison->old_value = stats_median(old_values.items, old_values.count);
        state(comparison);
        json_set_whole(judgement->evidence, "pairs", (double)ratios.count);
        if (change_is_improvement(ratios.items, ratios.count, judgement->false_alarms))
            state_improvement(comparison);
        state_what_it_could_see(comparison);
        if (judgement->status == STATUS_INCONCLUSIVE)
            state_time_needed(comparison, &ratios);
    }
    for (size_t i = 0; comparison->kind == FIGURE_LATENCY && i < ratios.count; i++)
        json_array_append_new(json_member_array(judgement->evidence, "pair_changes"),
                              json_real(round(expm1(ratios.items[i]) * 1e5) / 1e5));
    free(ratios.items);
    free(old_values.items);
    return ratios.count > 0;
}

static bool compare_apart(struct comparison *comparison)
{
    struct judgement *judgement = comparison->judgement;
    series new = launches_of(judgement->new_side, comparison->metric),
           old = launches_of(judgement->old_side, comparison->metric);
    size_t fewest = MIN(new.count, old.count);
    double drift = json_number_or(judgement->new_side, "drift", -1);
    if (fewest > 0) {
        comparison->change = change_from_launches(&new, &old, drift, judgement->false_alarms);
        comparison->old_value = stats_median(old.items, old.count);
        if (fewest < LEAST_LAUNCHES_APART)
            comparison->change = (struct change){comparison->change.estimate, -INFINITY, INFINITY};
        state(comparison);
        state_what_it_could_see(comparison);
    }
    if (fewest > 0 && fewest < LEAST_LAUNCHES_APART) {
        judgement_because(judgement,
                          "the %s file holds %zu launch%s, too few to judge: it takes %d",
                          new.count < old.count ? "new" : "old", fewest, fewest == 1 ? "" : "es",
                          LEAST_LAUNCHES_APART);
        buffer_add_text(
            &judgement->next,
            "launch the benchmark more often, or let 'perfgate run' do it with against:");
    } else if (fewest > 0 &&
               change_from_launches(&old, &new, drift, judgement->false_alarms).low > 0) {
        state_improvement(comparison);
    } else if (judgement->status == STATUS_INCONCLUSIVE) {
        if (change_from_launches(&new, &old, 0, judgement->false_alarms).low > comparison->limit)
            judgement_because(
                judgement,
                "the launches differ by more than the limit, but so may two runs of one build");
        buffer_add_text(
            &judgement->next,
            "let the two take turns with against:, or give --drift if you know how far runs drift");
    }
    free(new.items);
    free(old.items);
    return fewest > 0;
}

static void qualify_stored(const struct comparison *comparison, size_t runs, size_t launches)
{
    struct judgement *judgement = comparison->judgement;
    json_set_whole(judgement->evidence, "baseline_runs", (double)runs);
    if (comparison->kind != FIGURE_PEAK_MEMORY &&
        comparison->limit > figure_limit(comparison->kind, judgement->gate))
        buffer_printf(&judgement->message,
                      runs < RUNS_TO_KNOW_DRIFT
                          ? "; the limit is wide while the baseline holds %zu of 5 runs"
                          : "; the limit is what the baseline's %zu runs can resolve",
                      runs);
    if (judgement->status != STATUS_INCONCLUSIVE)
        return;
    if (launches >= LEAST_LAUNCHES_APART)
        buffer_add_text(&judgement->next, "a stored figure cannot tell; compare with against:, "
                                          "which measures both sides now");
    else
        buffer_printf(
            &judgement->next,
            "%zu launch%s could not tell; give 'perfgate run' a longer sampling.max_time, "
            "or set gates.%s to off",
            launches, launches == 1 ? "" : "es", noisy_figures[comparison->kind].gate);
}

static bool compare_stored(struct comparison *comparison)
{
    struct judgement *judgement = comparison->judgement;
    series launches = launches_of(judgement->new_side, comparison->metric),
           runs = figure_read_stored(judgement->stored, comparison->metric);
    if (runs.count > 0) {
        struct change *change = &comparison->change;
        *change = change_from_stored(&launches, &runs, judgement->false_alarms);
        comparison->old_value = stats_median(runs.items, runs.count);
        comparison->limit = figure_limit_for_stored(comparison->kind, judgement->gate, &runs);
        if (comparison->kind == FIGURE_PEAK_MEMORY)
            change->low = fmin(change->low,
                               change->estimate - LEAST_MEMORY_DRIFT_BYTES / comparison->old_value);
        state(comparison);
        if (runs.count >= RUNS_TO_KNOW_DRIFT && log1p(change->estimate) < log1p(change->low) / 2 &&
            change->estimate < 0)
            state_improvement(comparison);
        state_what_it_could_see(comparison);
        qualify_stored(comparison, runs.count, launches.count);
    }
    free(launches.items);
    free(runs.items);
    return runs.count > 0;
}

/* A command is never cleared, since its fingerprint covers only what perfgate can see of it. */
static void clear_the_same_bytes(struct judgement *judgement)
{
    const json_t *workload = json_object_get(judgement->new_side, "workload");
    const json_t *other =
        judgement->old_side ? json_object_get(judgement->old_side, "workload") : judgement->stored;
    bool is_in_doubt = judgement->status == STATUS_FAIL ||
                       (judgement->status == STATUS_INCONCLUSIVE && judgement->stored);
    if (!is_in_doubt || !json_has(workload, "library_sha256") ||
        !json_text_is(other, "fingerprint", json_text(workload, "fingerprint")))
        return;
    judgement->status = STATUS_WARN;
    judgement_because(judgement,
                      "the model, runtime and settings are byte for byte those of %s, so suspect "
                      "the machine and not the change",
                      judgement->old_name);
    buffer_set_length(&judgement->next, 0);
    buffer_add_text(
        &judgement->next,
        "look for what changed on the machine; 'perfgate calibrate' measures its noise");
}

bool comparison_judge(enum figure_kind kind, struct judgement *judgement)
{
    struct comparison comparison = {.kind = kind,
                                    .metric = figure_metric(kind, judgement->gate),
                                    .limit = figure_limit(kind, judgement->gate),
                                    .judgement = judgement};
    bool compared = judgement->stored_differs ? false
                    : judgement->pairs        ? compare_pairs(&comparison)
                    : judgement->old_side     ? compare_apart(&comparison)
                                              : compare_stored(&comparison);
    clear_the_same_bytes(judgement);
    return compared;
}
