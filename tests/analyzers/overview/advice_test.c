#include "analyzers/overview/overview.h"

#include "tests/support/unit.h"

static struct case_result *add_option(struct result *result, const char *delegate, size_t threads)
{
    struct case_result *judged = vector_push(&result->cases);
    set_format(&judged->entry.id, "net/host/delegate=%s,threads=%zu", delegate, threads);
    set_text(&judged->entry.benchmark, "net");
    set_text(&judged->entry.target, "host");
    set_text(&judged->side.workload.delegate, delegate);
    judged->side.workload.threads = threads;
    return judged;
}

/* Five launches that lie evenly about the median, up to twice `step` of it away. */
static void measure(struct case_result *judged, const struct metric *metric, double median,
                    double step)
{
    struct metric_summary *summary = side_summary_for(&judged->side, metric);
    summary->median = median;
    for (int i = -2; i <= 2; i++)
        *vector_push(&summary->launches) = median * (1 + i * step);
}

static const struct metric *declared(const char *name, const char *unit, enum direction better)
{
    return metric_declare(name, unit, better, &(struct error){0});
}

/* Releases the result. */
static const json_t *advice_of(struct result *result)
{
    overview_finish(result);
    const json_t *written = unit_keep_json(record_to_json(&result_record, result));
    result_release(result);
    return json_object_get(written, "advice");
}

static const struct {
    enum direction better;
    double values[3], step; /* with 1, 2 and 4 threads */
    const char *best, *words;
} sweeps[] = {
    {LOWER_IS_BETTER,
     {0.8, 0.4, 0.6},
     0.01,
     "threads=2",
     "; the next best is cpu with 4 threads, 0.600 J"},
    {HIGHER_IS_BETTER,
     {0.4, 0.8, 0.6},
     0.01,
     "threads=2",
     "; the next best is cpu with 4 threads, 0.600 J"},
    {LOWER_IS_BETTER, {200, 102, 100}, 0.02, "threads=2", "no clear difference from cpu with 4"},
    {HIGHER_IS_BETTER, {50, 98, 100}, 0.02, "threads=2", "no clear difference from cpu with 4"},
    {LOWER_IS_BETTER, {200, 102, 100}, 0.001, "threads=4", "; the next best is cpu with 2"},
    {HIGHER_IS_BETTER, {50, 98, 100}, 0.001, "threads=4", "; the next best is cpu with 2"},
    /* Noise does not excuse an option that looks far worse. */
    {LOWER_IS_BETTER, {200, 120, 100}, 0.2, "threads=4", "no clear difference from cpu with 2"},
    {HIGHER_IS_BETTER, {50, 80, 100}, 0.2, "threads=4", "no clear difference from cpu with 2"},
};

TEST_EACH(the_best_is_chosen_in_the_metrics_own_direction, sweeps)
{
    struct result result = result_new();
    for (size_t i = 0; i < 3; i++)
        measure(add_option(&result, "cpu", (size_t)1 << i),
                declared("work", "J", sweeps[row].better), sweeps[row].values[i], sweeps[row].step);
    const json_t *advice = json_array_get(advice_of(&result), 0);
    assert_contains(json_text(advice, "best"), sweeps[row].best);
    assert_contains(json_text(advice, "message"), "for work, use cpu with ");
    assert_contains(json_text(advice, "message"), sweeps[row].words);
}

TEST(single_launches_are_ranked_and_never_called_alike)
{
    struct result result = result_new();
    for (size_t threads = 3; threads <= 4; threads++) {
        struct case_result *judged = add_option(&result, "cpu", threads);
        measure(judged, &latency_metric, threads == 3 ? 250e6 : 216e6, 0);
        side_summary_for(&judged->side, &latency_metric)->launches.count = 1;
    }
    assert_contains(json_text(json_array_get(advice_of(&result), 0), "message"),
                    "; the next best is cpu with 3 threads, 250 ms (too few launches to be sure)");
}

TEST(each_leading_metric_has_advice_and_only_latency_repays_a_start_up)
{
    struct result result = result_new();
    static const struct {
        const char *delegate;
        double latency_ns, init_ns, speed;
    } options[] = {{"none", 10e6, 1e6, 120}, {"gpu", 2e6, 81e6, 60}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct case_result *judged = add_option(&result, options[i].delegate, 1);
        measure(judged, &latency_metric, options[i].latency_ns, 0.01);
        measure(judged, &init_metric, options[i].init_ns, 0.01);
        measure(judged, declared("speed", "img/s", HIGHER_IS_BETTER), options[i].speed, 0.01);
        measure(judged, declared("resize", "ms", LOWER_IS_BETTER), options[i].latency_ns / 2, 0.01);
    }
    const json_t *advice = advice_of(&result);
    assert_json(
        advice,
        "[{'options': [{'delegate': 'gpu', 'latency_ns': 2000000, 'repaid_after': 11}, {}]},"
        " {'options': [{'delegate': 'none', 'speed_img_per_s': 120}, {}]},"
        " {'options': [{'delegate': 'gpu', 'repaid_after': null}, {}]}]");
    assert_contains(json_text(json_array_get(advice, 0), "message"),
                    "wins after 11 inferences against no delegate and 1 thread");
    assert_lacks(json_text(json_array_get(advice, 0), "message"), "for ");
    assert_contains(json_text(json_array_get(advice, 1), "message"),
                    "for speed, use no delegate and 1 thread, 120 img/s (117 img/s to 123 img/s)");
}

TEST(advice_names_the_model_that_it_is_for)
{
    struct result result = {0};
    for (size_t i = 0; i < 4; i++) {
        const char *delegate = i % 2 ? "xnnpack" : "none";
        struct case_result *judged = add_option(&result, delegate, 1);
        set_format(&judged->entry.id, "net/host/model=%s,delegate=%s,threads=1",
                   i < 2 ? "float" : "int8", delegate);
        measure(judged, &latency_metric, i % 2 ? 1e6 : 2e6, 0.01);
    }
    const json_t *advice = advice_of(&result);
    assert_contains(json_text(json_array_get(advice, 0), "message"),
                    "for latency at model float, use xnnpack");
    assert_contains(json_text(json_array_get(advice, 1), "message"),
                    "for latency at model int8, use xnnpack");
}

TEST(a_delegate_that_ran_nothing_or_answers_wrongly_is_no_option)
{
    static const char *const delegates[] = {"idle", "wrong", "gpu", "none"};
    struct result result = result_new();
    for (size_t i = 0; i < COUNT_OF(delegates); i++)
        measure(add_option(&result, delegates[i], 1), &latency_metric, 1e6 * (double)(i + 1), 0.01);
    struct error error = {0};
    ck_assert(record_from_json(&check_record,
                               unit_json("{'name': 'delegate_fallback', 'status': 'warn',"
                                         " 'evidence': {'delegate_ran': false}}"),
                               vector_push(&result.cases.items[0].checks), &error));
    *vector_push(&result.cases.items[1].checks) =
        (struct check){.name = xstrdup("outputs"), .status = STATUS_FAIL};
    assert_json(advice_of(&result), "[{'options': [{'delegate': 'gpu'}, {'delegate': 'none'}]}]");
}

TEST(one_measured_option_is_no_sweep)
{
    struct result result = result_new();
    measure(add_option(&result, "gpu", 1), &latency_metric, 1e6, 0.01);
    case_set_error(add_option(&result, "gpu", 2), "it crashed");
    assert_json(advice_of(&result), "[]");
}
