#include "analyzers/overview/calibration.h"

#include "analyzers/stats/figures.h"
#include "analyzers/stats/series.h"

#include <math.h>
#include <stdlib.h>

static const double LIMITS[] = {0.01, 0.03, 0.05}, FLAT_LIMIT = 0.05;

/* The pairs are fed to one gate after another, each starting where the last one stopped. */
static void replay(json_t *gate, const series *ratios, double limit, double false_alarms)
{
    double replays = 0, alarms = 0;
    for (size_t first = 0, count = change_least_pairs(false_alarms); first + count <= ratios->count;
         count++) {
        if (!change_is_decided(ratios->items + first, count, limit, false_alarms))
            continue;
        replays++;
        alarms += change_from_pairs(ratios->items + first, count, false_alarms).low > limit;
        first += count;
        count = change_least_pairs(false_alarms);
    }
    json_set_whole(gate, "replays", replays);
    json_set_whole(gate, "false_alarms", alarms);
}

static void add_gate(json_t *calibration, const series *ratios, double limit, double false_alarms)
{
    json_t *gate = json_append_object(json_member_array(calibration, "gates"));
    json_set_real(gate, "limit", limit);
    replay(gate, ratios, limit, false_alarms);
    for (int slower = 0; slower < 2; slower++) {
        size_t pairs = change_pairs_needed(ratios->items, ratios->count, slower ? 2 * limit : 0,
                                           limit, false_alarms);
        if (pairs <= MOST_PAIRS)
            json_set_whole(gate, slower ? "catch_ns" : "pass_ns",
                           (double)(pairs + 1) * json_number(calibration, "pair_ns"));
    }
}

/* Each launch against the one from half the run before, as against a stored figure. */
static void add_lone_launches(json_t *calibration, const json_t *launches)
{
    series logs = series_from_json(launches);
    for (size_t i = 0; i < logs.count; i++)
        logs.items[i] = log_ratio(logs.items[i], 1);
    size_t half = logs.count / 2, alarms = 0;
    for (size_t i = 0; i < half; i++)
        alarms += logs.items[i + half] - logs.items[i] > log1p(FLAT_LIMIT);
    json_set_real(calibration, "launch_noise", stats_deviation(logs.items, logs.count));
    json_object_set_new(
        calibration, "flat_rule",
        json_pack("{s:i,s:i}", "comparisons", (int)half, "false_alarms", (int)alarms));
    free(logs.items);
}

json_t *calibration_of(const json_t *result_case, const json_t *pairs)
{
    json_t *calibration = json_object();
    json_copy_member(calibration, result_case, "id");
    json_copy_member(calibration, result_case, "title");
    json_copy_member(calibration, result_case, "error");
    if (json_has(calibration, "error"))
        return calibration;

    series ratios = {0}, old_values = {0};
    figure_read_pairs(pairs, figure_metric(FIGURE_LATENCY, NULL), &ratios, &old_values);
    double spent_ns = pairs_total_ns(pairs, "duration_ns");
    json_set_whole(calibration, "pairs", (double)ratios.count);
    json_set_whole(calibration, "pair_ns", spent_ns / fmax((double)ratios.count, 1));
    json_set_real(calibration, "noise", stats_deviation(ratios.items, ratios.count));
    add_lone_launches(calibration, json_at(result_case, "metrics.latency_ns.launches"));
    const json_t *latency = json_object_get(
        json_find(json_object_get(result_case, "checks"), "name", "latency"), "evidence");
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++)
        add_gate(calibration, &ratios, LIMITS[i],
                 json_number_or(latency, "error_rate", DEFAULT_FALSE_ALARMS));
    free(ratios.items);
    free(old_values.items);
    return calibration;
}
