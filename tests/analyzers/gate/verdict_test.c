#include "analyzers/cases/summaries.h"
#include "runner/config/options.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

TEST(each_gate_has_one_complete_detector)
{
    const struct option *gates = option_find(config_root.fields, "gates")->fields;
    size_t count = 0;
    for (; detectors[count]; count++) {
        const struct detector *detector = detectors[count];
        ck_assert(detector->title && detector->needs && detector->observe && detector->judge);
        ck_assert_uint_le(strlen(detector->short_title), 12);
        ck_assert_msg(option_find(gates, detector->name), "%s has no gate", detector->name);
        for (size_t earlier = 0; earlier < count; earlier++)
            ck_assert_str_ne(detectors[earlier]->name, detector->name);
    }
    ck_assert_ptr_null(gates[count].key);
}

TEST(no_evidence_is_never_a_pass)
{
    const struct trace_summary empty_trace = {0};
    const struct evidence nothing[] = {{0}, {.trace = &empty_trace, .delegation = unit_json("{}")}};
    for (size_t i = 0; i < COUNT_OF(nothing); i++) {
        struct case_to_judge input = {.new_side = observed_side(nothing[i])};
        assert_json(judged_case(input), "{'verdict': 'error'}");
        for (const struct detector *const *detector = detectors; *detector; detector++) {
            const json_t *unset = judged_check((*detector)->name, NULL, input),
                         *set = judged_check((*detector)->name, "{}", input);
            ck_assert(!unset || json_text_is(unset, "status", "not_checked"));
            assert_json(set, "{'status': 'not_checked'}");
            ck_assert_str_eq(json_text(set, "title"), (*detector)->title);
            assert_contains(check_words(set), (*detector)->needs);
        }
    }
}

static json_t *timed_side(void)
{
    return observed_side((struct evidence){
        .metrics = unit_json("{'latency_ns': {'median': 100, 'launches': [100]}}")});
}

static const char *const verdicts[][2] = {
    {"{}", "pass"},
    {"{'latency': {'budget': 100}}", "pass"},
    {"{'latency': {'budget': 99}}", "fail"},
    {"{'latency': {'max_regression': 0.03}}", "inconclusive"},
    {"{'latency': false}", "error"},
    {"{'allocation_spike': false}", "pass"},
    {"{'allocation_spike': {'max_spike': 1}}", "error"},
    {"{'allocation_spike': {'max_spike': 1}, 'latency': {'max_regression': 0.03}}", "error"},
    {"{'allocation_spike': {'max_spike': 1}, 'latency': {'budget': 99}}", "fail"},
};

TEST_EACH(the_gates_that_are_set_decide_the_verdict, verdicts)
{
    const json_t *result_case = judged_case(
        (struct case_to_judge){.gates = unit_json(verdicts[row][0]), .new_side = timed_side()});
    ck_assert_str_eq(json_text(result_case, "verdict"), verdicts[row][1]);
    ck_assert(!json_text_is(result_case, "verdict", "error") || *json_text(result_case, "error"));
}

static const char *const unfinished_pairs[] = {
    "[{'new': {'turns_ns': [100]}, 'old': {'turns_ns': [100]}}]",
    "[]",
};

TEST_EACH(another_side_with_too_few_pairs_is_no_pass, unfinished_pairs)
{
    const json_t *result_case =
        judged_case((struct case_to_judge){.new_side = timed_side(),
                                           .old_side = timed_side(),
                                           .pairs = unit_json(unfinished_pairs[row])});
    ck_assert_str_ne(json_text(result_case, "verdict"), "pass");
    ck_assert_str_ne(json_text(result_case, "verdict"), "fail");
}

static const struct {
    struct trace_damage damage;
    const char *gate, *status;
} damages[] = {
    {{.unfinished_slices = 1}, "{'allow': ['PAD']}", "pass"},
    {{.cut_off = true}, "{'allow': ['PAD']}", "inconclusive"},
    {{.lost[LOSS_TRACE_BUFFER] = 1}, "{'allow': ['PAD']}", "inconclusive"},
    {{.lost[LOSS_KERNEL_BUFFER] = 1}, "{'allow': ['PAD']}", "inconclusive"},
    {{.lost[LOSS_KERNEL_BUFFER] = 1, .scheduling_has_backup = true}, "{'allow': ['PAD']}", "pass"},
    {{.broken_inferences = 1, .dropped_inferences = 1}, "{'allow': ['PAD']}", "inconclusive"},
    {{.lost[LOSS_TRACE_BUFFER] = 1}, "{'allow': []}", "fail"},
};

TEST_EACH(lost_events_undo_a_pass_but_not_a_fault_that_was_seen, damages)
{
    struct operator_time parts[] = {
        {.role = ROLE_PARTITION, .name = "TfLiteXNNPackDelegate", .time_ns = 1, .calls = 1},
        {.role = ROLE_OPERATOR, .name = "PAD", .node = 1, .time_ns = 1, .calls = 1}};
    struct trace_summary trace = {.operators = {.present = true, .all = ITEMS_OF(parts)},
                                  .damage = damages[row].damage};
    json_t *side = observed_side((struct evidence){.trace = &trace});
    const json_t *check = judged_check("delegate_fallback", damages[row].gate,
                                       (struct case_to_judge){.new_side = side});
    ck_assert_str_eq(json_text(check, "status"), damages[row].status);
}

static const char *const results[][2] = {
    {"[]", "{'verdict': 'error', 'format_version': 1}"},
    {"['pass', 'pass']", "{'verdict': 'pass', 'counts': {'pass': 2, 'fail': 0}}"},
    {"['inconclusive', 'pass']", "{'verdict': 'inconclusive'}"},
    {"['error', 'inconclusive']", "{'verdict': 'error'}"},
    {"['pass', 'fail', 'error']", "{'verdict': 'fail'}"},
};

TEST_EACH(the_worst_case_decides_the_result, results)
{
    json_t *result = unit_keep_json(result_new()), *given = unit_json(results[row][0]);
    for (size_t i = 0; i < json_array_size(given); i++)
        json_set_text(json_append_object(json_member_array(result, "cases")), "verdict",
                      json_text_at(given, i));
    result_finish(result);
    assert_json(result, results[row][1]);
}

TEST(a_case_that_could_not_be_measured_has_the_keys_that_scripts_read)
{
    json_t *result_case = unit_json("{}");
    verdict_error(result_case, "it crashed");
    assert_json(result_case, "{'verdict': 'error', 'error': 'it crashed', 'inferences': 0,"
                             " 'metrics': {}, 'checks': []}");
}

TEST(the_launch_is_the_unit_of_a_metric)
{
    json_t *side = unit_json("{}");
    metrics_from_launches(
        side, unit_json("[{'inferences_ns': [900, 10, 10, 10, 10, 10, 10, 10, 10], 'init_ns': 5},"
                        " {'inferences_ns': [800, 20]}, {'inferences_ns': [700, 30], 'init_ns': 7},"
                        " {'inferences_ns': []}]"));
    assert_json(side, "{'inferences': 13, 'launches': 3, 'metrics': {'peak_memory_bytes': null,"
                      " 'latency_ns': {'median': 20, 'max': 30, 'launches': [10, 20, 30]},"
                      " 'first_inference_ns': {'median': 800}, 'init_ns': {'median': 6}}}");
}
