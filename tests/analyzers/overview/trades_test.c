#include "analyzers/overview/overview.h"
#include "reports/trade_line.h"
#include "reports/wording.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static void set_side(struct side_result *side, const char *model, double ms, double megabytes)
{
    set_text(&side->workload.model.name, model);
    set_text(&side->workload.model.sha256, model);
    set_text(&side->workload.fingerprint, model);
    side->workload.model.size_bytes = optional_of(megabytes * 1e6);
    side_summary_for(side, &latency_metric)->median = ms * 1e6;
}

static struct check *add_check(struct case_result *judged, const char *name)
{
    struct check *check = vector_push(&judged->checks);
    set_text(&check->name, name);
    check->status = STATUS_PASS;
    return check;
}

/* Against a reference of 10 ms and 100 MB. Gives its outputs check. */
static struct check *add_model(struct result *result, const char *model, double change,
                               double cosine)
{
    struct case_result *judged = vector_push(&result->cases);
    set_format(&judged->entry.id, "net/host/model=%s,threads=1", model);
    set_text(&judged->entry.benchmark, "net");
    set_text(&judged->entry.target, "host");
    /* Alone, on a machine whose speed has drifted. */
    set_side(&judged->side, model, 30, 26);
    judged->against = xcalloc(1, sizeof *judged->against);
    set_side(judged->against, "float", 10, 100);
    *finding_comparison(&add_check(judged, "latency")->evidence) =
        (struct comparison){.metric = &latency_metric,
                            .change = optional_of(change),
                            .change_low = optional_of(change - 0.02),
                            .change_high = optional_of(change + 0.02),
                            .improved = change < -0.02};
    struct check *outputs = add_check(judged, "outputs");
    outputs->evidence.outputs = xcalloc(1, sizeof *outputs->evidence.outputs);
    outputs->evidence.outputs->cosine = optional_of(cosine);
    outputs->evidence.outputs->snr_db = optional_of(-10 * log10(1 - cosine));
    return outputs;
}

/* Releases the result. */
static const json_t *trades_of(struct result *result)
{
    overview_finish(result);
    const json_t *written = unit_keep_json(record_to_json(&result_record, result));
    result_release(result);
    return json_object_get(written, "trades");
}

TEST(only_what_nothing_beats_on_both_is_marked)
{
    struct result result = {0};
    add_model(&result, "half", -0.2, 0.9999);
    add_model(&result, "pruned", -0.1, 0.97);
    add_model(&result, "int8", -0.42, 0.99);
    add_model(&result, "twin", -0.41, 0.989);
    add_model(&result, "broken", -0.6, 0.999)->status = STATUS_FAIL;
    assert_json(trades_of(&result),
                "[{'settings': 'threads=1', 'options': ["
                "{'name': 'broken', 'is_unbeaten': false, 'fails': true},"
                "{'name': 'int8', 'is_unbeaten': true, 'latency_ns': 5.8e6, 'low_ns': 5.6e6},"
                "{'name': 'twin', 'is_unbeaten': true}, {'name': 'half', 'is_unbeaten': true},"
                "{'name': 'pruned', 'is_unbeaten': false},"
                "{'name': 'float', 'is_unbeaten': true, 'is_reference': true, 'id': null}]}]");
}

TEST(far_worse_answers_at_the_same_speed_are_beaten)
{
    struct result result = {0};
    add_model(&result, "coarse", -0.43, 0.8);
    add_model(&result, "int8", -0.42, 0.99);
    assert_json(trades_of(&result), "[{'options': [{'name': 'coarse', 'is_unbeaten': false},"
                                    "{'name': 'int8', 'is_unbeaten': true}, {'name': 'float'}]}]");
}

TEST(the_reference_is_beaten_by_the_same_answers_sooner)
{
    struct result result = {0};
    add_model(&result, "fused", -0.2, 1 - 1e-9);
    add_model(&result, "float", 0, 1);
    assert_json(trades_of(&result), "[{'options': [{'name': 'fused', 'is_unbeaten': true},"
                                    "{'is_reference': true, 'is_unbeaten': false}]}]");
}

TEST(cases_with_other_references_or_random_answers_make_no_trade)
{
    struct result result = {0};
    add_model(&result, "int8", -0.4, 0.99);
    add_model(&result, "random", -0.4, 0.1)->evidence.outputs->own_cosine = optional_of(0.1);
    add_model(&result, "half", -0.2, 0.999);
    set_text(&result.cases.items[2].against->workload.fingerprint, "another");
    ck_assert_ptr_null(trades_of(&result));
}

static const struct {
    double change, cosine, non_finite;
    enum status status;
    const char *line;
} lines[] = {
    {-0.42, 0.9902, 0, STATUS_PASS, "42% faster, 74% smaller, output similarity (cosine) 0.990"},
    {-0.42, 0.99997, 0, STATUS_PASS, "42% faster, 74% smaller, output similarity (cosine) 0.99997"},
    {-0.42, 1, 0, STATUS_PASS, "42% faster, 74% smaller, same outputs"},
    {-0.42, NAN, 0, STATUS_NOT_CHECKED, "42% faster, 74% smaller, outputs not compared"},
    {-0.42, 0.1, 0, STATUS_FAIL,
     "42% faster, 74% smaller, output similarity (cosine) 0.100; the outputs check fails"},
    {-0.42, 1, 5, STATUS_FAIL, "42% faster, 74% smaller, NaN or infinity in its outputs"},
    {-0.01, 0.95, 0, STATUS_WARN,
     "no clear change in speed, 74% smaller, output similarity (cosine) 0.950"},
    {-0.01, 1, 0, STATUS_PASS, ""},
};

TEST_EACH(nothing_is_called_faster_without_its_answers, lines)
{
    struct result result = {0};
    struct check *outputs = add_model(&result, "int8", lines[row].change, lines[row].cosine);
    outputs->status = lines[row].status;
    outputs->evidence.outputs->non_finite = lines[row].non_finite;
    char *line = trade_line(result.cases.items);
    ck_assert_str_eq(or_empty(line), lines[row].line);
    struct buffer *rows = unit_buffer();
    wording_add_case(rows, &result, result.cases.items, FOR_THE_OWNER);
    assert_contains(buffer_text(rows), lines[row].line);
    free(line);
    result_release(&result);
}

TEST(another_model_with_no_outputs_to_read_says_so)
{
    struct result result = {0};
    set_text(&add_model(&result, "int8", -0.42, NAN)->name, "another check");
    struct case_result *judged = result.cases.items;
    char *line = trade_line(judged);
    ck_assert_str_eq(or_empty(line), "42% faster, 74% smaller, outputs not compared");
    free(line);
    set_text(&judged->side.workload.model.sha256, judged->against->workload.model.sha256);
    ck_assert_ptr_null(trade_line(judged));
    result_release(&result);
}
