#include "records/comparison.h"

#include "records/declaration.h"

static const struct field fields[] = {
    {FIELD(comparison, change)},
    {FIELD(comparison, change_low)},
    {FIELD(comparison, change_high)},
    {FIELD(comparison, limit)},
    {FIELD(comparison, error_rate)},
    {FIELD(comparison, regressed)},
    {FIELD(comparison, improved)},
    {FIELD(comparison, pairs)},
    {FIELD(comparison, baseline_runs)},
    {FIELD(comparison, detectable_change)},
    {FIELD(comparison, needed_ns)},
    {FIELD(comparison, elapsed_ns)},
    {FIELD(comparison, slow_one_in)},
    {FIELD(comparison, pair_changes)},
    {NESTED(comparison, causes, FIELD_LIST, cause_record)},
    {0},
};

static const struct field in_unit[] = {
    {FIELD(comparison, old)}, {FIELD(comparison, new)}, {FIELD(comparison, budget)}};
static const struct field median = {FIELD_AS(comparison, value, "median")};

static struct field exact_value(const struct metric *metric)
{
    return (struct field){FIELD_AS(comparison, value, metric->key)};
}

static bool take_in_unit(void *record, json_t *object, struct error *error)
{
    const struct metric *metric = ((struct comparison *)record)->metric;
    if (!metric)
        return true;
    const struct field exact = exact_value(metric);
    bool taken = metric->sampled == EXACT
                     ? field_take(&exact, object, record, error)
                     : field_take_in_unit(median, metric, object, record, error);
    for (size_t i = 0; i < COUNT_OF(in_unit) && taken; i++)
        taken = field_take_in_unit(in_unit[i], metric, object, record, error);
    return taken;
}

static void add_in_unit(const void *record, json_t *object)
{
    const struct metric *metric = ((const struct comparison *)record)->metric;
    if (!metric)
        return;
    if (metric->sampled == EACH_INFERENCE)
        json_member_array(object, "causes");
    const struct field exact = exact_value(metric);
    if (metric->sampled == EXACT)
        field_add(&exact, record, object);
    else
        field_add_in_unit(median, metric, record, object);
    for (size_t i = 0; i < COUNT_OF(in_unit); i++)
        field_add_in_unit(in_unit[i], metric, record, object);
    declaration_add(metric, false, object);
    if (metric->percentile)
        json_set_text(object, "percentile", metric->percentile);
}

const struct record_type comparison_record = {RECORD(comparison, fields), .take_more = take_in_unit,
                                              .add_more = add_in_unit};

double comparison_regression(const struct comparison *comparison)
{
    if (!comparison)
        return 0;
    return comparison->metric ? metric_regression(comparison->metric, comparison->change.value)
                              : comparison->change.value;
}
