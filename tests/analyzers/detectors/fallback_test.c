/* Fallback, partitions, and the causes of a slowdown that follow from them. */
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#define ON_XNNPACK "{'delegate': 'xnnpack'}"

static const double NODE_NS = 1e6;

/* One letter for each node that ran: G(ATHER), S(QUEEZE), or a partition of x(nnpack) or g(pu). */
static struct observed_side *side_running(const char *nodes, const char *workload,
                                          const char *delegation)
{
    if (!nodes)
        return NULL;
    struct operator_time parts[16];
    size_t count = strlen(nodes);
    for (size_t i = 0; i < count; i++) {
        static char *const names[] = {['G'] = "GATHER",
                                      ['S'] = "SQUEEZE",
                                      ['x'] = "TfLiteXNNPackDelegate",
                                      ['g'] = "TfLiteGpuDelegateV2"};
        parts[i] = (struct operator_time){.role = nodes[i] >= 'a' ? ROLE_PARTITION : ROLE_OPERATOR,
                                          .name = names[(size_t)nodes[i]],
                                          .node = (int)i,
                                          .time_ns = nodes[i] == 'G' ? 2 * NODE_NS : NODE_NS,
                                          .calls = 1};
    }
    struct trace_summary trace = {.operators = {.present = true, .all = {parts, count, count}}};
    for (size_t i = 0; i < count; i++)
        trace.operators.inference_ns += parts[i].time_ns;
    const char *side = unit_printf("{'workload': %s, 'metrics': {'latency_ns': {'median': %f}}}",
                                   workload, trace.operators.inference_ns);
    return observed_side(side,
                         (struct evidence){.delegation = unit_json(delegation), .trace = &trace});
}

static const struct {
    const char *name, *gate, *old, *new, *status, *words;
} rules[] = {
    {"delegate_fallback", NULL, NULL, "x", "pass", "every operator runs on xnnpack"},
    {"delegate_fallback", NULL, NULL, "xSx", "warn", "replace SQUEEZE with RESHAPE"},
    {"delegate_fallback", NULL, "x", "xSx", "fail", "new since the old version: SQUEEZE"},
    {"delegate_fallback", NULL, "Sx", "xS", "warn", "SQUEEZE (node 1)"},
    {"delegate_fallback", NULL, "Sx", "SxS", "fail", "SQUEEZE"},
    {"delegate_fallback", NULL, "Sx", "Gx", "fail", "GATHER"},
    {"delegate_fallback", NULL, "SxS", "Sx", "warn", "1 operator falls back from xnnpack"},
    {"delegate_fallback", "{'allow': ['squeeze']}", "x", "xS", "pass", "all are allowed"},
    {"delegate_fallback", "{'allow': ['SQUEEZE']}", "GxS", "GxS", "fail",
     "not allowed by the config: GATHER"},
    {"delegate_fallback", "{'allow': []}", NULL, "xS", "fail",
     "not allowed by the config: SQUEEZE"},
    {"delegate_fallback", "{'max_time_share': 0.5}", NULL, "xS", "warn", "50% of an inference"},
    {"delegate_fallback", "{'max_time_share': 0.4, 'allow': ['SQUEEZE']}", NULL, "xS", "fail",
     "the limit is 40%"},
    {"delegate_fallback", "{'allow': ['SQUEEZE']}", NULL, "SS", "fail", "xnnpack ran nothing"},

    {"partitions", NULL, "xSx", "xSx", "pass", "2 separate parts"},
    {"partitions", NULL, "xSx", "x", "pass", "on the delegate (down from 2)"},
    {"partitions", NULL, "x", "xSxSx", "warn",
     "3 separate parts of the model on the delegate (up from 1)"},
    {"partitions", "{'max': 2}", NULL, "xSx", "pass", "2 separate parts"},
    {"partitions", "{'max': 2}", NULL, "xSxSx", "fail", "the limit is 2"},
    {"partitions", "{'max_increase': 1}", "x", "xSx", "pass", "(up from 1)"},
    {"partitions", "{'max_increase': 1}", "x", "xSxSx", "fail", "the allowed increase is 1"},
    {"partitions", "{'max_increase': 1}", NULL, "x", "not_comparable", "nothing to compare with"},
};

TEST_EACH(judges_by_the_gate_and_the_other_side, rules)
{
    const struct check *check = judged_check(
        rules[row].name, rules[row].gate,
        (struct case_to_judge){.new_side = side_running(rules[row].new, ON_XNNPACK, "{}"),
                               .old_side = side_running(rules[row].old, ON_XNNPACK, "{}")});
    ck_assert_str_eq(check_status(check), rules[row].status);
    assert_contains(check_words(check), rules[row].words);
}

static struct check *fallback_of(struct observed_side *side, const char *gate)
{
    return judged_check("delegate_fallback", gate, (struct case_to_judge){.new_side = side});
}

TEST(ranks_operators_by_time_and_tells_refused_from_stranded)
{
    struct observed_side *side =
        side_running("gSG", "{'delegate': 'gpu'}", "{'refused': {'SQUEEZE': 'no way'}}");
    const struct check *check = fallback_of(side, NULL);
    assert_json(check_as_stored(check),
                "{'evidence': {'time_share': 0.75, 'operators': ["
                " {'name': 'GATHER', 'node': 2, 'time_ns': 2e6, 'cause': 'stranded'},"
                " {'name': 'SQUEEZE', 'node': 1, 'cause': 'refused', 'reason': 'no way'}]}}");
    assert_contains(check->next, "replace SQUEEZE");
}

static const char *const absent_delegates[][3] = {
    {"x", "{'delegate': 'gpu'}", "fail"},
    {"SS", "{'delegate': 'xnnpack', 'delegate_is_default': true}", "warn"},
    {"SS", "{'delegate': 'none'}", "pass"},
};

TEST_EACH(an_absent_delegate_fails_only_if_it_was_asked_for, absent_delegates)
{
    struct observed_side *side =
        side_running(absent_delegates[row][0], absent_delegates[row][1], "{}");
    ck_assert_str_eq(check_status(fallback_of(side, NULL)), absent_delegates[row][2]);
}

static const char *const logs[][3] = {
    {"'coverage': 'complete'", "{'allow': []}", "pass"},
    {"'coverage': 'none'", NULL, "fail"},
    {"'coverage': 'partial'", NULL, "warn"},
    {"'coverage': 'partial'", "{'max_time_share': 0.1}", "inconclusive"},
    {"'coverage': 'partial', 'refused': {'PAD': ''}", "{'allow': ['PAD']}", "inconclusive"},
    {"'coverage': 'partial', 'refused': {'PAD': ''}", "{'allow': []}", "fail"},
};

TEST_EACH(a_log_alone_passes_only_what_it_shows, logs)
{
    const json_t *stated = unit_json(unit_printf("{'delegate': 'gpu', %s}", logs[row][0]));
    struct observed_side *side = observed_side(NULL, (struct evidence){.delegation = stated});
    ck_assert_str_eq(check_status(fallback_of(side, logs[row][1])), logs[row][2]);
}

TEST(a_stored_fallback_holds_in_another_environment)
{
    struct baseline baseline = {0};
    struct baseline_entry *stored = baseline_start_entry(&baseline, JUDGED_ID);
    stored->environment = json_incref(unit_json("{'processor': 'y'}"));
    stored->facts = json_incref(unit_json("{'fallback_operators': {'SQUEEZE': 1}}"));
    const struct check *check =
        judged_check("delegate_fallback", NULL,
                     (struct case_to_judge){.new_side = side_running("SxG", ON_XNNPACK, "{}"),
                                            .baseline = &baseline});
    assert_json(check_as_stored(check), "{'status': 'fail'}");
    assert_contains(check_words(check), "new since the baseline: GATHER\n");
    baseline_release(&baseline);
}

TEST(the_causes_of_a_slowdown_come_largest_first_and_add_up)
{
    const struct check *check =
        judged_check("latency", NULL,
                     (struct case_to_judge){.new_side = side_running("SxG", ON_XNNPACK, "{}"),
                                            .old_side = side_running("x", ON_XNNPACK, "{}"),
                                            .pairs = steady_pairs(9, 4e6, 1e6)});
    assert_json(check_as_stored(check),
                "{'status': 'fail', 'evidence': {'change': 3, 'causes': ["
                " {'kind': 'delegate_fallback', 'node': 2, 'change_ns': 2e6},"
                " {'kind': 'delegate_fallback', 'node': 0, 'change_ns': 1e6}]}}");
    assert_contains(
        check_words(check),
        "GATHER operator falls back to the CPU; that explains 2.00 ms of the 3.00 ms slowdown");
}
