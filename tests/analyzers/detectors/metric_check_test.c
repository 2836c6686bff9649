#include "analyzers/stats/figures.h"
/* Latency, peak memory, and the figures that a model's file settles. */
#include "tests/support/judging.h"
#include "tests/support/unit.h"

static const double OLD_NS = 10e6, OLD_BYTES = 100e6;

/* Values in turn above, below and at the level. */
static double scattered(double level, double scatter, size_t position)
{
    static const double offsets[] = {1, -1, 0};
    return level * (1 + scatter * offsets[position % COUNT_OF(offsets)]);
}

static json_t *side_at(double factor, const char *workload)
{
    json_t *metrics = unit_json("{}");
    for (int is_time = 0; is_time < 2; is_time++) {
        json_t *metric = json_member_object(metrics, is_time ? "latency_ns" : "peak_memory_bytes");
        double level = factor * (is_time ? OLD_NS : OLD_BYTES);
        json_set_whole(metric, "median", level);
        for (size_t i = 0; i < 9; i++)
            json_array_append_new(json_member_array(metric, "launches"),
                                  json_real(scattered(level, 0.002, i)));
    }
    return observed_side((struct evidence){.metrics = metrics, .workload = unit_json(workload)});
}

/* The machine's speed differs much between pairs, which taking turns must cancel. */
static json_t *pairs_at(double factor, double scatter, size_t count)
{
    json_t *pairs = unit_json("[]");
    for (size_t i = 0; i < count; i++) {
        double ratio = scattered(factor, scatter, i), old_ns = scattered(OLD_NS, 0.3, i / 3);
        json_array_append_new(pairs,
                              json_pack("{s:{s:[f,f,f],s:f},s:{s:[f,f,f],s:f}}", "new", "turns_ns",
                                        old_ns * ratio, old_ns * 9, old_ns * ratio,
                                        "peak_memory_bytes", OLD_BYTES * ratio, "old", "turns_ns",
                                        old_ns, old_ns, old_ns, "peak_memory_bytes", OLD_BYTES));
    }
    return pairs;
}

static const struct {
    const char *name, *gate;
    double factor, scatter;
    size_t pairs;
    const char *status;
} comparisons[] = {
    {"latency", NULL, 1.04, 0.002, 15, "fail"},
    {"latency", NULL, 1.02, 0.002, 15, "pass"},
    {"latency", NULL, 0.50, 0.100, 15, "pass"},
    {"latency", NULL, 1.04, 0.050, 15, "inconclusive"},
    {"latency", NULL, 1.00, 0.100, 15, "inconclusive"},
    {"latency", NULL, 2.00, 0.002, 3, "inconclusive"},
    {"latency", "{'max_regression': 0.1}", 1.04, 0.002, 15, "pass"},
    {"latency", "{'budget': 9e6}", 1.00, 0.002, 15, "fail"},
    {"latency", "{'budget': 9e6}", 1.00, 0.100, 15, "fail"},
    {"latency", "{'budget': 99e6}", 1.04, 0.002, 15, "fail"},
    {"peak_memory", NULL, 1.04, 0.002, 15, "pass"},
    {"peak_memory", NULL, 1.06, 0.002, 15, "fail"},
    {"peak_memory", NULL, 1.06, 0.050, 15, "inconclusive"},
    {"peak_memory", "{'budget': 99e6}", 1.00, 0.002, 15, "fail"},
};

TEST_EACH(pairs_are_judged_by_the_whole_interval, comparisons)
{
    double factor = comparisons[row].factor;
    const json_t *check =
        judged_check(comparisons[row].name, comparisons[row].gate,
                     (struct case_to_judge){.new_side = side_at(factor, "{}"),
                                            .old_side = side_at(1, "{}"),
                                            .pairs = pairs_at(factor, comparisons[row].scatter,
                                                              comparisons[row].pairs)});
    ck_assert_str_eq(json_text(check, "status"), comparisons[row].status);
    const json_t *evidence = json_object_get(check, "evidence");
    double change = json_number(evidence, "change");
    ck_assert_double_eq_tol(change, factor - 1, 0.01);
    ck_assert(json_number_or(evidence, "change_low", -1) < change &&
              change < json_number_or(evidence, "change_high", 9));
    ck_assert(json_text_is(check, "status", "pass") != json_has(check, "next"));
}

static const char *const lone_runs[][2] = {
    {NULL, "not_checked"},
    {"{}", "not_comparable"},
    {"{'max_regression': 0.03, 'budget': 11e6}", "not_comparable"},
    {"{'max_regression': 0.03, 'budget': 9e6}", "fail"},
    {"{'budget': 10e6}", "pass"},
};

TEST_EACH(alone_only_a_budget_can_be_judged, lone_runs)
{
    const json_t *check = judged_check("latency", lone_runs[row][0],
                                       (struct case_to_judge){.new_side = side_at(1, "{}")});
    ck_assert_str_eq(json_text(check, "status"), lone_runs[row][1]);
}

static json_t *baseline_with(size_t runs, const char *processor)
{
    json_t *baseline = unit_json("{}"),
           *entry = json_member_object(json_member_object(baseline, "cases"), JUDGED_ID);
    json_set_text(json_member_object(entry, "environment"), "processor", processor);
    json_set_text(entry, "fingerprint", "old");
    for (size_t i = 0; i < runs; i++) {
        json_t *run = json_append_object(json_member_array(entry, "runs"));
        json_set_whole(run, "latency_ns", scattered(OLD_NS, 0.001, i));
        json_set_whole(run, "peak_memory_bytes", OLD_BYTES);
    }
    return baseline;
}

static const struct {
    const char *name, *processor, *fingerprint;
    size_t runs;
    double factor;
    const char *status, *words;
} stored[] = {
    {"latency", "x", "new", 5, 1.0, "pass", "limit 3%"},
    {"latency", "x", "new", 5, 1.5, "fail", "10.0 ms -> 15.0 ms"},
    {"latency", "x", "new", 4, 1.5, "fail", "limit 25%"},
    {"latency", "x", "new", 1, 1.2, "pass", "holds 1 of 5 runs"},
    {"latency", "x", "new", 0, 1.0, "not_comparable", "the baseline has no such figure"},
    {"latency", "x", "old", 5, 1.5, "warn", "suspect the machine"},
    {"latency", "y", "new", 5, 1.5, "not_comparable", "processor was 'y', and is 'x'"},
    {"peak_memory", "x", "new", 1, 1.5, "fail", "limit 5%"},
};

TEST_EACH(a_stored_timing_is_weak_evidence, stored)
{
    const char *workload =
        unit_printf("{'library_sha256': 'a', 'fingerprint': '%s'}", stored[row].fingerprint);
    const json_t *check = judged_check(
        stored[row].name, NULL,
        (struct case_to_judge){.new_side = side_at(stored[row].factor, workload),
                               .baseline = baseline_with(stored[row].runs, stored[row].processor)});
    ck_assert_str_eq(json_text(check, "status"), stored[row].status);
    assert_contains(check_words(check), stored[row].words);
}

static const struct {
    const char *gate;
    double drift, least_limit, most_limit;
} stored_limits[] = {
    {NULL, 0.001, 0.03, 0.03},
    {NULL, 0.02, 0.04, 0.2},
    {NULL, 0.3, 0.25, 0.25},
    {"{'budget': 1e9}", 0.3, 0.25, 0.25},
    {"{'max_regression': 0.02}", 0.3, 0.02, 0.02},
};

TEST_EACH(only_a_limit_that_is_not_set_follows_the_stored_runs, stored_limits)
{
    json_t *baseline = baseline_with(8, "x"), *run;
    size_t i;
    json_array_foreach (
        json_object_get(json_object_get(json_object_get(baseline, "cases"), JUDGED_ID), "runs"), i,
        run)
        json_set_whole(run, "latency_ns", scattered(OLD_NS, stored_limits[row].drift, i));
    const json_t *check =
        judged_check("latency", stored_limits[row].gate,
                     (struct case_to_judge){.new_side = side_at(1, "{}"), .baseline = baseline});
    double limit = json_number_value(json_at(check, "evidence.limit"));
    ck_assert_double_ge(limit, stored_limits[row].least_limit);
    ck_assert_double_le(limit, stored_limits[row].most_limit);
}

static const struct {
    double latency, memory, scatter;
    const char *verdict;
} near_the_limit[] = {
    {1.03, 1.00, 0.004, "pass"},
    {1.04, 1.00, 0.030, "inconclusive"},
    {1.00, 1.05, 0.004, "pass"},
    {1.00, 1.07, 0.050, "inconclusive"},
};

TEST_EACH(an_undecided_change_passes_only_if_surely_near_its_limit, near_the_limit)
{
    double factor = near_the_limit[row].latency * near_the_limit[row].memory;
    const char *gates =
        near_the_limit[row].memory > 1 ? "{'latency': false}" : "{'peak_memory': false}";
    const json_t *result_case = judged_case(
        (struct case_to_judge){.gates = unit_json(gates),
                               .new_side = side_at(factor, "{}"),
                               .old_side = side_at(1, "{}"),
                               .pairs = pairs_at(factor, near_the_limit[row].scatter, 15)});
    ck_assert_str_eq(json_text(result_case, "verdict"), near_the_limit[row].verdict);
    ck_assert(json_text_is(result_case, "verdict", "pass") ==
              (json_find(json_object_get(result_case, "checks"), "status", "warn") != NULL));
}

TEST(sampling_waits_for_memory_too)
{
    json_t *pairs = pairs_at(1, 0.001, 15), *pair;
    ck_assert(figures_are_decided(pairs, NULL, DEFAULT_FALSE_ALARMS));
    size_t i;
    json_array_foreach (pairs, i, pair)
        json_set_whole(json_object_get(pair, "new"), "peak_memory_bytes",
                       scattered(1.07 * OLD_BYTES, 0.05, i));
    ck_assert(!figures_are_decided(pairs, NULL, DEFAULT_FALSE_ALARMS));
    ck_assert(
        figures_are_decided(pairs, unit_json("{'peak_memory': false}"), DEFAULT_FALSE_ALARMS));
}

enum { NO_SIDE = -1 };

static json_t *side_with_figure(const char *key, int value)
{
    const json_t *graph = unit_json(unit_printf("{'%s': %d}", key, value));
    return value == NO_SIDE ? NULL : observed_side((struct evidence){.graph = graph});
}

static const struct {
    const char *gate;
    int old, new;
    const char *status;
} exact[] = {
    {NULL, 100, 900, "pass"},
    {"{'budget': 110}", NO_SIDE, 110, "pass"},
    {"{'budget': 110}", NO_SIDE, 111, "fail"},
    {NULL, 0, 1, "pass"},
    {"{'max_regression': 0.1}", 0, 0, "pass"},
    {"{'max_regression': 0.1}", 0, 1, "fail"},
    {"{'max_regression': 0.1}", 100, 110, "pass"},
    {"{'max_regression': 0.1}", 100, 111, "fail"},
    {"{'max_regression': 0}", 100, 50, "pass"},
    {"{'max_regression': 0.1, 'budget': 200}", NO_SIDE, 100, "not_comparable"},
};

TEST_EACH(exact_figures_fail_only_past_a_given_limit, exact)
{
    static const char *const figures[][2] = {{"model_size", "size_bytes"},
                                             {"planned_memory", "planned_memory_bytes"},
                                             {"estimated_cycles", "estimated_cycles"}};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const json_t *check = judged_check(
            figures[i][0], exact[row].gate,
            (struct case_to_judge){.new_side = side_with_figure(figures[i][1], exact[row].new),
                                   .old_side = side_with_figure(figures[i][1], exact[row].old)});
        bool is_idle_npu = exact[row].new == 0 && strcmp(figures[i][0], "estimated_cycles") == 0;
        ck_assert_str_eq(json_text(check, "status"), is_idle_npu ? "fail" : exact[row].status);
    }
}
