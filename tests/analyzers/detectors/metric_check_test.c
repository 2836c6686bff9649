/* Sampled and exact metrics, built in and declared, against pairs, a baseline and a budget. */
#include "analyzers/stats/paired.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

static const double OLD_NS = 10e6, OLD_BYTES = 100e6;

/* Values in turn above, below and at the level. */
static double scattered(double level, double scatter, size_t position)
{
    static const double offsets[] = {1, -1, 0};
    return level * (1 + scatter * offsets[position % COUNT_OF(offsets)]);
}

static const struct metric *speed(void)
{
    return metric_declare("speed", "img/s", HIGHER_IS_BETTER, &(struct error){0});
}

static const struct metric *energy(void)
{
    return metric_declare("energy", "J", LOWER_IS_BETTER, &(struct error){0});
}

struct level {
    const struct metric *metric;
    double old;
};

enum { LEVELS = 4 };

static struct level level_of(size_t index)
{
    return (struct level[LEVELS]){{&latency_metric, OLD_NS},
                                  {&peak_memory_metric, OLD_BYTES},
                                  {speed(), 100},
                                  {energy(), 0.4}}[index];
}

static const metric_list *declared(void)
{
    static const struct metric *metrics[2];
    static const metric_list list = ITEMS_OF(metrics);
    metrics[0] = speed();
    metrics[1] = energy();
    return &list;
}

static struct observed_side *side_at(double factor, const char *workload)
{
    struct observed_side *side =
        observed_side(unit_printf("{'workload': %s}", workload), (struct evidence){0});
    for (size_t i = 0; i < LEVELS; i++) {
        struct metric_summary *summary = side_summary_for(&side->result, level_of(i).metric);
        summary->median = factor * level_of(i).old;
        for (size_t launch = 0; launch < 9; launch++)
            *vector_push(&summary->launches) = scattered(summary->median, 0.002, launch);
    }
    return side;
}

/* The machine's speed differs much between pairs, which taking turns must cancel. */
static pair_list *pairs_at(double factor, double scatter, size_t count)
{
    struct case_samples *samples = stored_record(&case_samples_record, "{}");
    for (size_t i = 0; i < count * LEVELS; i++) {
        struct level level = level_of(i % LEVELS);
        size_t number = i / LEVELS;
        struct pair *pair =
            i % LEVELS ? &samples->pairs.items[number] : vector_push(&samples->pairs);
        bool has_turns = level.metric->sampled == EACH_INFERENCE;
        double old = scattered(level.old, has_turns ? 0.3 : 0, number / 3),
               new = old *scattered(factor, scatter, number);
        series_add(values_for(&pair->sides[SIDE_NEW].values, level.metric),
                   (double[]){new, old * 9, new}, has_turns ? 3 : 1);
        series_add(values_for(&pair->sides[SIDE_OLD].values, level.metric),
                   (double[]){old, old, old}, has_turns ? 3 : 1);
    }
    return &samples->pairs;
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
    {"speed", NULL, 0.90, 0.002, 15, "fail"},
    {"speed", NULL, 0.98, 0.002, 15, "pass"},
    {"speed", NULL, 2.00, 0.002, 15, "pass"},
    {"speed", NULL, 0.96, 0.050, 15, "inconclusive"},
    /* A fall of 49% is a rise of 96% in cost, and is still within a limit of 50%. */
    {"speed", "{'max_regression': 0.5}", 0.51, 0.002, 15, "pass"},
    {"speed", "{'max_regression': 0.5}", 0.49, 0.002, 15, "fail"},
    {"speed", "{'budget': 101}", 1.00, 0.002, 15, "fail"},
    {"speed", "{'budget': 100}", 1.00, 0.002, 15, "pass"},
    {"energy", NULL, 2.00, 0.002, 15, "fail"},
    {"energy", NULL, 0.50, 0.002, 15, "pass"},
    {"energy", "{'budget': 0.39}", 1.00, 0.002, 15, "fail"},
    {"peak_memory", NULL, 1.04, 0.002, 15, "pass"},
    {"peak_memory", NULL, 1.06, 0.002, 15, "fail"},
    {"peak_memory", NULL, 1.06, 0.050, 15, "inconclusive"},
    {"peak_memory", "{'budget': 99e6}", 1.00, 0.002, 15, "fail"},
};

TEST_EACH(pairs_are_judged_by_the_whole_interval, comparisons)
{
    double factor = comparisons[row].factor;
    const struct check *check =
        judged_check(comparisons[row].name, comparisons[row].gate,
                     (struct case_to_judge){.declared = declared(),
                                            .new_side = side_at(factor, "{}"),
                                            .old_side = side_at(1, "{}"),
                                            .pairs = pairs_at(factor, comparisons[row].scatter,
                                                              comparisons[row].pairs)});
    ck_assert_str_eq(check_status(check), comparisons[row].status);
    const struct comparison *found = check_comparison(check);
    ck_assert_double_eq_tol(found->change.value, factor - 1, 0.01);
    ck_assert(optional_or(found->change_low, -1) < found->change.value &&
              found->change.value < optional_or(found->change_high, 9));
    ck_assert((check->status == STATUS_PASS) != (check->next != NULL));
    ck_assert(found->improved == metric_is_worse(found->metric, 1, factor) ||
              comparisons[row].scatter > 0.01);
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
    const struct check *check = judged_check("latency", lone_runs[row][0],
                                             (struct case_to_judge){.new_side = side_at(1, "{}")});
    ck_assert_str_eq(check_status(check), lone_runs[row][1]);
}

static struct baseline *baseline_with(size_t runs, const char *processor, double drift)
{
    struct baseline *baseline = stored_record(baseline_document.record, "{'cases': {}}");
    struct baseline_entry *entry = baseline_start_entry(baseline, JUDGED_ID);
    entry->environment = json_pack("{s:s}", "processor", processor);
    set_text(&entry->fingerprint, "old");
    for (size_t i = 0; i < runs; i++) {
        struct stored_run *run = vector_push(&entry->runs);
        for (size_t j = 0; j < LEVELS; j++)
            values_set(
                &run->values, level_of(j).metric,
                scattered(level_of(j).old, level_of(j).metric->least_drift > 0 ? 0 : drift, i));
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
    {"latency", "x", "new", 1, 1.2, "pass", "has 5 runs, and it has 1"},
    {"latency", "x", "new", 0, 1.0, "not_comparable", "the baseline has no value"},
    {"latency", "x", "old", 5, 1.5, "warn", "suspect the machine"},
    {"latency", "y", "new", 5, 1.5, "not_comparable", "processor was 'y', and is 'x'"},
    {"speed", "x", "new", 5, 0.9, "fail", "100 img/s -> 90.0 img/s  (-10.0%"},
    {"speed", "x", "new", 5, 1.5, "pass", "limit -3%); better"},
    {"speed", "x", "new", 1, 0.8, "pass", "limit -25%"},
    {"speed", "x", "new", 1, 0.7, "fail", "limit -25%"},
    {"energy", "x", "new", 5, 2.0, "fail", "0.400 J -> 0.800 J  (+100%"},
    {"peak_memory", "x", "new", 1, 1.5, "fail", "limit 5%"},
};

TEST_EACH(a_stored_timing_is_weak_evidence, stored)
{
    const char *workload =
        unit_printf("{'library_sha256': 'a', 'fingerprint': '%s'}", stored[row].fingerprint);
    const struct check *check =
        judged_check(stored[row].name, NULL,
                     (struct case_to_judge){.declared = declared(),
                                            .new_side = side_at(stored[row].factor, workload),
                                            .baseline = baseline_with(
                                                stored[row].runs, stored[row].processor, 0.001)});
    ck_assert_str_eq(check_status(check), stored[row].status);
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
    const struct baseline *baseline = baseline_with(8, "x", stored_limits[row].drift);
    const struct check *check =
        judged_check("latency", stored_limits[row].gate,
                     (struct case_to_judge){.new_side = side_at(1, "{}"), .baseline = baseline});
    double limit = check_comparison(check)->limit.value;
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
    const struct case_result *judged = judged_case(
        (struct case_to_judge){.gates = unit_json(gates),
                               .new_side = side_at(factor, "{}"),
                               .old_side = side_at(1, "{}"),
                               .pairs = pairs_at(factor, near_the_limit[row].scatter, 15)});
    ck_assert_str_eq(verdict_names[judged->verdict], near_the_limit[row].verdict);
    ck_assert((judged->verdict == VERDICT_PASS) ==
              (case_check_with_status(judged, STATUS_WARN) != NULL));
}

enum { NO_SIDE = -1 };

static struct observed_side *side_with_fact(const char *key, int value)
{
    const json_t *graph = unit_json(unit_printf("{'%s': %d}", key, value));
    return value == NO_SIDE ? NULL : observed_side(NULL, (struct evidence){.graph = graph});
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

TEST_EACH(exact_metrics_fail_only_past_a_given_limit, exact)
{
    static const char *const metrics[][2] = {{"model_size", "size_bytes"},
                                             {"planned_memory", "planned_memory_bytes"},
                                             {"estimated_cycles", "estimated_cycles"}};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const struct check *check = judged_check(
            metrics[i][0], exact[row].gate,
            (struct case_to_judge){.new_side = side_with_fact(metrics[i][1], exact[row].new),
                                   .old_side = side_with_fact(metrics[i][1], exact[row].old)});
        bool is_idle_npu = exact[row].new == 0 && strcmp(metrics[i][0], "estimated_cycles") == 0;
        ck_assert_str_eq(check_status(check), is_idle_npu ? "fail" : exact[row].status);
    }
}
