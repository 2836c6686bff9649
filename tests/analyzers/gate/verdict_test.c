#include "analyzers/cases/summaries.h"
#include "records/result.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#include <stdlib.h>

TEST(each_check_has_one_complete_detector)
{
    detector_list all = detectors_for(NULL, NULL);
    for (size_t i = 0; i < all.count; i++) {
        const struct detector *detector = &all.items[i];
        ck_assert(detector->title && detector->needs && detector->help && detector->judge);
        ck_assert(detector->metric || (detector->observe && detector->options));
        ck_assert(detector->gating != NEVER_GATED);
        ck_assert(detector->gating != GATED_BY_DEFAULT || detector->stored_fact);
        ck_assert_uint_le(strlen(detector->short_title), 12);
        for (size_t earlier = 0; earlier < i; earlier++)
            ck_assert_str_ne(all.items[earlier].name, detector->name);
    }
    free(all.items);
}

TEST(no_evidence_is_never_a_pass)
{
    const struct trace_summary empty_trace = {0};
    const struct evidence nothing[] = {{0}, {.trace = &empty_trace, .delegation = unit_json("{}")}};
    detector_list all = detectors_for(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(nothing); i++) {
        struct case_to_judge input = {.new_side = observed_side(NULL, nothing[i])};
        ck_assert_int_eq(judged_case(input)->verdict, VERDICT_ERROR);
        for (const struct detector *detector = all.items; detector < all.items + all.count;
             detector++) {
            const struct check *unset = judged_check(detector->name, NULL, input),
                               *set = judged_check(detector->name, "{}", input);
            ck_assert(!unset || unset->status == STATUS_NOT_CHECKED);
            ck_assert_str_eq(check_status(set), "not_checked");
            ck_assert_str_eq(set->title, detector->title);
            assert_contains(check_words(set), detector->needs);
        }
    }
    free(all.items);
}

static struct observed_side *timed_side(void)
{
    return observed_side("{'metrics': {'latency_ns': {'median': 100, 'launches': [100]}}}",
                         (struct evidence){0});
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
    const struct case_result *judged = judged_case(
        (struct case_to_judge){.gates = unit_json(verdicts[row][0]), .new_side = timed_side()});
    ck_assert_str_eq(verdict_names[judged->verdict], verdicts[row][1]);
    ck_assert(judged->verdict != VERDICT_ERROR || judged->entry.error);
}

static const char *const unfinished_pairs[] = {
    "[{'new': {'turns_ns': [100]}, 'old': {'turns_ns': [100]}}]",
    "[]",
};

TEST_EACH(another_side_with_too_few_pairs_is_no_pass, unfinished_pairs)
{
    const struct case_samples *samples =
        stored_record(&case_samples_record, unit_printf("{'pairs': %s}", unfinished_pairs[row]));
    const struct case_result *judged = judged_case((struct case_to_judge){
        .new_side = timed_side(), .old_side = timed_side(), .pairs = &samples->pairs});
    ck_assert_str_ne(verdict_names[judged->verdict], "pass");
    ck_assert_str_ne(verdict_names[judged->verdict], "fail");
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
    struct observed_side *side = observed_side(NULL, (struct evidence){.trace = &trace});
    const struct check *check = judged_check("delegate_fallback", damages[row].gate,
                                             (struct case_to_judge){.new_side = side});
    ck_assert_str_eq(check_status(check), damages[row].status);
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
    struct result result = result_new();
    const json_t *given = unit_json(results[row][0]);
    for (size_t i = 0; i < json_array_size(given); i++)
        record_from_json(&case_result_record,
                         unit_json(unit_printf("{'verdict': '%s'}", json_text_at(given, i))),
                         vector_push(&result.cases), &(struct error){0});
    result_count(&result);
    assert_json(unit_keep_json(document_to_json(&result_document, &result)), results[row][1]);
    result_release(&result);
}

static const struct {
    const char *old_workload, *gates;
    enum verdict verdict;
} absent_metrics[] = {
    {"{}", "{'latency': false}", VERDICT_INCONCLUSIVE},
    {"{'unprinted_metrics': ['speed']}", "{'latency': false}", VERDICT_PASS},
    {"{'unprinted_metrics': ['speed']}", "{'latency': false, 'speed': {'budget': 6}}",
     VERDICT_FAIL},
};

TEST_EACH(a_metric_that_the_old_side_lacks_passes_only_as_new, absent_metrics)
{
    const struct metric *speed[] = {
        metric_declare("speed", "", HIGHER_IS_BETTER, &(struct error){0})};
    const struct case_result *judged = judged_case((struct case_to_judge){
        .gates = unit_json(absent_metrics[row].gates),
        .declared = &(metric_list)ITEMS_OF(speed),
        .new_side = observed_side("{'metrics': {'speed': {'median': 5, 'launches': [5]}}}",
                                  (struct evidence){0}),
        .old_side = observed_side(unit_printf("{'workload': %s}", absent_metrics[row].old_workload),
                                  (struct evidence){0})});
    ck_assert_int_eq(judged->verdict, absent_metrics[row].verdict);
}

TEST(a_case_that_could_not_be_measured_has_the_keys_that_scripts_read)
{
    struct case_result *judged =
        stored_record(&case_result_record, "{'verdict': 'pass', 'inferences': 0, 'checks': []}");
    case_set_error(judged, "it crashed");
    assert_json(unit_keep_json(record_to_json(&case_result_record, judged)),
                "{'verdict': 'error', 'error': 'it crashed', 'inferences': 0,"
                " 'metrics': {}, 'checks': []}");
}

TEST(the_launch_is_the_unit_of_a_metric)
{
    struct side_result side = {0};
    const struct case_samples *samples = stored_record(
        &case_samples_record,
        "{'new': [{'inferences_ns': [900, 10, 10, 10, 10, 10, 10, 10, 10], 'init_ns': 5},"
        " {'inferences_ns': [800, 20]}, {'inferences_ns': [700, 30], 'init_ns': 7},"
        " {'inferences_ns': []}]}");
    summarise_launches(&side, &samples->launches[SIDE_NEW], NULL);
    assert_json(unit_keep_json(record_to_json(&side_result_record, &side)),
                "{'inferences': 13, 'launches': 3, 'metrics': {'peak_memory_bytes': null,"
                " 'latency_ns': {'median': 20, 'max': 30, 'launches': [10, 20, 30]},"
                " 'first_inference_ns': {'median': 800}, 'init_ns': {'median': 6}}}");
    record_release(&side_result_record, &side);
}
