#include "analyzers/overview/calibration.h"

#include "analyzers/stats/paired.h"

#include <stdlib.h>

static const double LIMITS[] = {0.01, 0.03, 0.05}, FLAT_LIMIT = 0.05;

static const struct field gate_fields[] = {
    {FIELD(trial_gate, limit)},
    {FIELD(trial_gate, replays), .presence = ALWAYS},
    {FIELD(trial_gate, false_alarms), .presence = ALWAYS},
    {FIELD(trial_gate, pass_ns)},
    {FIELD(trial_gate, catch_ns)},
    {0},
};
static const struct record_type gate_record = {RECORD(trial_gate, gate_fields)};

static const struct field flat_fields[] = {
    {FIELD(flat_rule, comparisons), .presence = ALWAYS},
    {FIELD(flat_rule, false_alarms), .presence = ALWAYS},
    {0},
};
static const struct record_type flat_record = {RECORD(flat_rule, flat_fields)};

static const struct field metric_fields[] = {
    {FIELD_AS(metric_calibration, name, "metric")},
    {FIELD(metric_calibration, noise), .presence = ALWAYS},
    {FIELD(metric_calibration, launch_noise), .presence = ALWAYS},
    {NESTED(metric_calibration, flat_rule, FIELD_RECORD, flat_record), .presence = ALWAYS},
    {NESTED(metric_calibration, gates, FIELD_LIST, gate_record)},
    {0},
};
static const struct record_type metric_record = {RECORD(metric_calibration, metric_fields)};

static void add_first_metric(const void *record, json_t *object)
{
    const struct calibration *calibration = record;
    if (calibration->metrics.count > 0)
        record_add_fields(&metric_record, &calibration->metrics.items[0], object);
}

static const struct field fields[] = {
    {FIELD(calibration, id)},
    {FIELD(calibration, title)},
    {FIELD(calibration, error)},
    {FIELD(calibration, pairs)},
    {FIELD(calibration, pair_ns)},
    {NESTED(calibration, metrics, FIELD_LIST, metric_record)},
    {0},
};
const struct record_type calibration_record = {RECORD(calibration, fields),
                                               .add_more = add_first_metric};

/* What every trial of one metric shares. */
struct trial {
    const struct metric *metric;
    series ratios;
    double false_alarms, pair_ns;
};

/* The pairs are fed to one gate after another, each starting where the last one stopped. */
static void replay(struct trial_gate *gate, const struct trial *trial)
{
    double limit = cost_limit(trial->metric, gate->limit);
    size_t least = change_least_pairs(trial->false_alarms);
    for (size_t first = 0, count = least; first + count <= trial->ratios.count; count++) {
        const double *ratios = trial->ratios.items + first;
        if (!change_is_decided(ratios, count, limit, trial->false_alarms))
            continue;
        gate->replays++;
        gate->false_alarms += change_from_pairs(ratios, count, trial->false_alarms).low > limit;
        first += count;
        count = least;
    }
}

static double time_to_decide_ns(const struct trial *trial, double regression, double limit)
{
    size_t pairs = change_pairs_needed(trial->ratios.items, trial->ratios.count,
                                       cost_limit(trial->metric, regression),
                                       cost_limit(trial->metric, limit), trial->false_alarms);
    return pairs <= MOST_PAIRS ? (double)(pairs + 1) * trial->pair_ns : 0;
}

/* Each launch against the one from half the run before, as against a stored value. */
static void try_lone_launches(struct metric_calibration *calibration,
                              const struct metric_summary *summary)
{
    series logs = {0};
    for (size_t i = 0; i < summary->launches.count; i++)
        *vector_push(&logs) = log_ratio(summary->launches.items[i], summary->median);
    size_t half = logs.count / 2;
    calibration->flat_rule.comparisons = half;
    for (size_t i = 0; i < half; i++)
        calibration->flat_rule.false_alarms +=
            metric_regression(summary->metric, expm1(logs.items[i + half] - logs.items[i])) >
            FLAT_LIMIT;
    calibration->launch_noise = stats_deviation(logs.items, logs.count);
    free(logs.items);
}

static struct metric_calibration calibrate(const struct case_result *judged, const pair_list *pairs,
                                           const struct metric *metric, double pair_ns)
{
    struct paired_values values = paired_values(pairs, metric);
    const struct trial trial = {
        metric, values.log_ratios,
        optional_or(check_comparison(case_check(judged, metric->name))->error_rate,
                    DEFAULT_FALSE_ALARMS),
        pair_ns};
    struct metric_calibration calibration = {
        .metric = metric,
        .name = xstrdup(metric->name),
        .noise = stats_deviation(trial.ratios.items, trial.ratios.count)};
    try_lone_launches(&calibration, side_summary(&judged->side, metric));
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        struct trial_gate *gate = vector_push(&calibration.gates);
        gate->limit = LIMITS[i];
        gate->pass_ns = time_to_decide_ns(&trial, 0, gate->limit);
        gate->catch_ns = time_to_decide_ns(&trial, 2 * gate->limit, gate->limit);
        replay(gate, &trial);
    }
    paired_values_release(&values);
    return calibration;
}

struct calibration calibration_of(const struct case_result *judged, const pair_list *pairs)
{
    struct calibration calibration = {0};
    set_text(&calibration.id, judged->entry.id);
    set_text(&calibration.title, judged->entry.title);
    set_text(&calibration.error, judged->entry.error);
    if (calibration.error)
        return calibration;

    double spent_ns = 0;
    for (size_t i = 0; i < pairs->count; i++)
        spent_ns += pairs->items[i].duration_ns;
    calibration.pairs = pairs->count;
    calibration.pair_ns = round(spent_ns / (double)MAX(pairs->count, 1));
    metric_list leading = {0};
    side_add_leading_metrics(&judged->side, &leading);
    for (size_t i = 0; i < leading.count; i++)
        *vector_push(&calibration.metrics) =
            calibrate(judged, pairs, leading.items[i], calibration.pair_ns);
    free(leading.items);
    return calibration;
}
