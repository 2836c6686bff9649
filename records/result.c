#include "records/result.h"

#include "records/declaration.h"

#include <stdlib.h>

static const struct field origin_fields[] = {
    {FIELD(run_origin, run_id)},
    {FIELD(run_origin, started)},
    {FIELD(run_origin, config)},
    {FIELD(run_origin, config_in_repository)},
    {FIELD(run_origin, baseline)},
    {FIELD(run_origin, baseline_in_config)},
    {FIELD(run_origin, run_folder)},
    {FIELD(run_origin, commit)},
    {FIELD(run_origin, commit_parents)},
    {FIELD(run_origin, uncommitted_changes)},
    {FIELD(run_origin, filter)},
    {FIELD(run_origin, fail_on_inconclusive)},
    {0},
};
const struct record_type run_origin_record = {RECORD(run_origin, origin_fields)};

static const char *const group_kinds[] = {"cause", "device", "benchmark", NULL};

static const struct field group_fields[] = {
    {CHOICE(group, kind, group_kinds), .presence = ALWAYS},
    {FIELD(group, message), .presence = ALWAYS},
    {FIELD(group, count), .presence = ALWAYS},
    {FIELD(group, cases), .presence = ALWAYS},
    {0},
};
const struct record_type group_record = {RECORD(group, group_fields)};

static const struct field option_fields[] = {
    {FIELD(sweep_option, id), .presence = ALWAYS},
    {FIELD(sweep_option, delegate)},
    {FIELD(sweep_option, threads)},
    {FIELD(sweep_option, start_up_ns), .presence = ALWAYS},
    {FIELD(sweep_option, repaid_after)},
    {0},
};
static const struct record_type option_record = {RECORD(sweep_option, option_fields)};
static const struct field option_low = {FIELD(sweep_option, low)},
                          option_high = {FIELD(sweep_option, high)};

/* An option's keys carry the unit of its advice's metric, so it first reads them as unknown. */
static bool take_values(void *record, json_t *object, struct error *error)
{
    (void)object;
    struct advice *advice = record;
    bool taken = true;
    const struct field value = {FIELD_AS(sweep_option, value, advice->metric->key)};
    for (size_t i = 0; i < advice->options.count && taken; i++) {
        struct sweep_option *option = &advice->options.items[i];
        json_t *rest = option->stored.unknown_keys;
        taken = field_take(&value, rest, option, error) &&
                field_take_in_unit(option_low, advice->metric, rest, option, error) &&
                field_take_in_unit(option_high, advice->metric, rest, option, error);
    }
    return taken;
}

static void add_values(const void *record, json_t *object)
{
    const struct advice *advice = record;
    const struct field value = {FIELD_AS(sweep_option, value, advice->metric->key)};
    for (size_t i = 0; i < advice->options.count; i++) {
        const struct sweep_option *option = &advice->options.items[i];
        json_t *written = json_array_get(json_object_get(object, "options"), i);
        field_add(&value, option, written);
        field_add_in_unit(option_low, advice->metric, option, written);
        field_add_in_unit(option_high, advice->metric, option, written);
    }
}

static const struct field advice_fields[] = {
    {FIELD(advice, benchmark), .presence = ALWAYS},
    {FIELD(advice, target), .presence = ALWAYS},
    {FIELD(advice, message), .presence = ALWAYS},
    {FIELD(advice, best), .presence = ALWAYS},
    {NESTED(advice, options, FIELD_LIST, option_record), .presence = ALWAYS},
    {CODED(advice, metric, "metric", metric_codec)},
    {0},
};
const struct record_type advice_record = {RECORD(advice, advice_fields), .take_more = take_values,
                                          .add_more = add_values};

static const struct field count_fields[] = {
    {FIELD_AS(verdict_counts, of[VERDICT_PASS], "pass"), .presence = ALWAYS},
    {FIELD_AS(verdict_counts, of[VERDICT_INCONCLUSIVE], "inconclusive"), .presence = ALWAYS},
    {FIELD_AS(verdict_counts, of[VERDICT_ERROR], "error"), .presence = ALWAYS},
    {FIELD_AS(verdict_counts, of[VERDICT_FAIL], "fail"), .presence = ALWAYS},
    {0},
};
static const struct record_type counts_record = {RECORD(verdict_counts, count_fields)};

static const struct field result_fields[] = {
    {FIELD(result, perfgate_version)},
    {CHOICE(result, verdict, verdict_names), .presence = REQUIRED},
    {NESTED(result, counts, FIELD_RECORD, counts_record), .presence = ALWAYS},
    {NESTED(result, run, FIELD_INLINE, run_origin_record)},
    {FIELD(result, shard)},
    {FIELD(result, shards)},
    {FIELD(result, unused_baseline_cases)},
    {NESTED(result, groups, FIELD_LIST, group_record), .presence = ALWAYS},
    {NESTED(result, advice, FIELD_LIST, advice_record), .presence = ALWAYS},
    {NESTED(result, trades, FIELD_LIST, trade_record)},
    {NESTED(result, trends, FIELD_POINTER, trends_record)},
    {NESTED(result, cases, FIELD_LIST, case_result_record), .presence = ALWAYS},
    {0},
};
const struct record_type result_record = {RECORD(result, result_fields)};
const struct document_type result_document = {&result_record, "result", 1, "verdict"};

struct result result_new(void)
{
    return (struct result){.perfgate_version = xstrdup(PERFGATE_VERSION), .verdict = VERDICT_ERROR};
}

void result_release(struct result *result)
{
    record_release(&result_record, result);
}

void result_count(struct result *result)
{
    memset(result->counts.of, 0, sizeof result->counts.of);
    result->verdict = result->cases.count > 0 ? VERDICT_PASS : VERDICT_ERROR;
    for (size_t i = 0; i < result->cases.count; i++) {
        enum verdict verdict = result->cases.items[i].verdict;
        result->counts.of[verdict]++;
        result->verdict = MIN(result->verdict, verdict);
    }
}

bool result_allows_inconclusive(const struct result *result)
{
    return result->run.fail_on_inconclusive == STATED_FALSE;
}
