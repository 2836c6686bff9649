#include "analyzers/trends/trends.h"
#include "base/dates.h"
#include "base/random.h"
#include "reports/history/trend_report.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { RUNS = 80, MIDDLE = RUNS / 2, DAY_S = 86400 };

static struct series_set set;
static struct trends trends;

static const struct metric *declared(const char *name, const char *unit, enum direction better)
{
    return metric_declare(name, unit, better, &(struct error){0});
}

static const struct metric *rate(void)
{
    return declared("decode", "tok/s", HIGHER_IS_BETTER);
}

/* A commit a day, with values that scatter evenly by 0.5% either way. */
static struct dated_value *add_series(const char *subject, const char *device,
                                      const struct metric *metric, double level)
{
    struct random random = {set.series.count + 1};
    struct dated_value *values = xcalloc(RUNS, sizeof *values);
    for (size_t i = 0; i < RUNS; i++)
        values[i] = (struct dated_value){.time_s = (int64_t)i * DAY_S,
                                         .value = level * (0.995 + 0.01 * random_unit(&random)),
                                         .commit = unit_printf("c%zu", i),
                                         .environment = ""};
    *vector_push(&set.series) = (struct dated_series){
        unit_printf("%s/%s", subject, device), metric, device, subject, values, RUNS};
    return values;
}

static void step(struct dated_value *values, double factor)
{
    for (size_t i = MIDDLE; i < RUNS; i++)
        values[i].value *= factor;
}

/* As the terminal shows them. */
static const char *find(void)
{
    trends = trends_find(&set, USUAL_TREND_LIMITS);
    struct buffer *text = unit_buffer();
    trend_render_text(text, &trends);
    return buffer_text(text);
}

static const struct trend_change *only_change(void)
{
    ck_assert_uint_eq(trends.events.count, 1);
    return &trends.events.items[0].typical;
}

static const struct {
    const char *unit;
    enum direction better;
    enum tristate regressed;
    double level, factor;
    const char *words;
} steps[] = {
    {"tok/s", HIGHER_IS_BETTER, STATED_TRUE, 120, 0.9, "it 120 tok/s -> 108 tok/s"},
    {"tok/s", HIGHER_IS_BETTER, STATED_FALSE, 120, 1.1, "%), better"},
    {"J", LOWER_IS_BETTER, STATED_TRUE, 0.004, 2, "it 0.00400 J -> 0.00800 J"},
    {"ms", LOWER_IS_BETTER, STATED_TRUE, 5e6, 1.1, "%), slower"},
    {"ms", LOWER_IS_BETTER, STATED_FALSE, 5e6, 0.9, "%), faster"},
};

TEST_EACH(a_step_is_placed_sized_and_judged_by_its_metric, steps)
{
    step(add_series("net", "a", declared("it", steps[row].unit, steps[row].better),
                    steps[row].level),
         steps[row].factor);
    assert_contains(find(), steps[row].words);
    const struct trend_change *change = only_change();
    ck_assert(change->kind == CHANGE_STEP && change->cause == CAUSED_BY_CODE);
    ck_assert_str_eq(change->from.commit, "c39");
    ck_assert_str_eq(change->to.commit, "c40");
    ck_assert_double_eq_tol(change->change.value, steps[row].factor - 1, 0.005);
    ck_assert_int_eq(change->regressed, steps[row].regressed);
}

static const struct {
    double disturbed_before, disturbed_after;
    size_t disturbed_until;
    int64_t workload_before, workload_after;
    const char *cause;
} circumstances[] = {
    {0, 0, RUNS, 7, 8, "cause    the code"},
    {0, 0, RUNS, 7, 7, "the device, since the model, runtime and settings are the same"},
    {0, 0.5, RUNS, 7, 8, "the device, since other work kept the slower runs waiting 50%"},
    {0, 0.5, MIDDLE + 3, 7, 8, "cause    the code"},
    {0.4, 0.5, RUNS, 0, 0, "cause    the code"},
    {0.5, 0, RUNS, 0, 0, "cause    the code"},
};

TEST_EACH(the_code_is_not_blamed_for_a_busy_machine_or_the_same_workload, circumstances)
{
    struct dated_value *values = add_series("net", "a", &latency_metric, 5e6);
    step(values, 1.5);
    for (size_t i = 0; i < RUNS; i++) {
        values[i].workload =
            i < MIDDLE ? circumstances[row].workload_before : circumstances[row].workload_after;
        values[i].disturbance = i < MIDDLE ? circumstances[row].disturbed_before
                                : i < circumstances[row].disturbed_until
                                    ? circumstances[row].disturbed_after
                                    : 0;
    }
    assert_contains(find(), circumstances[row].cause);
}

TEST(a_value_with_no_better_way_is_not_judged)
{
    step(add_series("net", "a", metric_with_key("operators"), 100), 0.5);
    assert_contains(find(), "%)\n");
    ck_assert_int_eq(only_change()->regressed, UNSTATED);
}

TEST(noise_and_a_wild_value_are_no_change)
{
    add_series("net", "a", rate(), 120)[MIDDLE].value = 10;
    ck_assert_str_eq(find(), "0 sudden steps, 0 slow creeps and 0 noisy devices in 1 series\n");
}

TEST(a_rate_that_sinks_slowly_is_a_creep)
{
    struct dated_value *values = add_series("net", "a", rate(), 120);
    for (size_t i = 0; i < RUNS; i++)
        values[i].value *= 1 - 0.001 * (double)i;
    find();
    ck_assert(only_change()->kind == CHANGE_CREEP && only_change()->regressed == STATED_TRUE);
    ck_assert_double_eq_tol(only_change()->change.value, -0.08, 0.01);
}

static const char *const subjects[] = {"x", "y", "z"}, *const devices[] = {"a", "b", "c"};

/* Every benchmark on every device; those with the subject or the device step down. */
static void add_farm(const char *subject, const char *device)
{
    for (size_t i = 0; i < COUNT_OF(subjects) * COUNT_OF(devices); i++) {
        const char *its_subject = subjects[i / 3], *its_device = devices[i % 3];
        step(add_series(its_subject, its_device, rate(), 120),
             same_text(subject, its_subject) || same_text(device, its_device) ? 0.9 : 1);
    }
}

TEST(one_benchmark_on_all_devices_is_the_code)
{
    add_farm("y", NULL);
    assert_contains(find(), "STEP  y\n");
    ck_assert_int_eq(only_change()->cause, CAUSED_BY_CODE);
    ck_assert_uint_eq(trends.events.items[0].positions.count, 3);
}

TEST(all_benchmarks_on_one_device_is_the_device)
{
    add_farm(NULL, "b");
    assert_contains(find(), "STEP  b\n");
    ck_assert_int_eq(only_change()->cause, CAUSED_BY_DEVICE);
}

TEST(a_new_environment_is_named)
{
    static const char *const environments[] = {"{\"os\":14}", "{\"os\":15}"};
    struct dated_value *values = add_series("net", "a", rate(), 120);
    step(values, 0.9);
    for (size_t i = 0; i < RUNS; i++)
        values[i].environment = environments[i >= MIDDLE];
    assert_contains(find(), "the environment; os was 14, and is 15");
}

TEST(a_device_is_called_noisy_once_and_only_by_leading_metrics)
{
    const struct metric *const metrics[] = {rate(), &latency_metric, &init_metric};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        struct dated_value *values = add_series("net", i < 2 ? "a" : "b", metrics[i], 120);
        for (size_t j = MIDDLE; j < RUNS; j++)
            values[j].value += 9 * (values[j].value - 120);
    }
    assert_contains(find(), "NOISY  a\n  noise    decode varies by");
    ck_assert_uint_eq(trends.noisy_devices.count, 1);
}

TEST(a_result_keeps_and_draws_the_trend_of_each_of_its_metrics)
{
    const struct metric *share = declared("hits", "<b>", HIGHER_IS_BETTER);
    add_series("net", "a", &latency_metric, 5e6);
    step(add_series("net", "a", share, 0.25), 0.5);
    step(add_series("other", "a", &latency_metric, 5e6), 2);
    struct result result = result_new(), stored = {0};
    set_text(&result.run.started, format_moment((int64_t)RUNS * DAY_S).text);
    struct case_result *judged = vector_push(&result.cases);
    judged->verdict = VERDICT_PASS;
    set_text(&judged->entry.id, "net/a");
    side_summary_for(&judged->side, share)->median = 0.125;
    trends_attach(&result, &set);

    json_t *written = unit_keep_json(record_to_json(&result_record, &result));
    assert_json(json_at(written, "trends.events"),
                "[{'cases': ['net/a'], 'series': null, 'metric': 'hits_b', 'regressed': true}]");
    ck_assert(record_from_json(&result_record, written, &stored, &(struct error){0}));
    stored.cases.items[0].side.views = json_incref(judged->side.views);
    struct buffer *page = unit_buffer();
    trend_add_section(page, &stored);
    assert_contains(page->data, "1 sudden step, 0 slow creeps and 0 noisy devices in 2 series");
    assert_contains(page->data, "hits 0.250 &#60;b&#62; -&#62; 0.125 &#60;b&#62;");
    assert_contains(page->data, "Trend of 81 runs");
    assert_contains(page->data, "Trend of 80 runs");
    assert_lacks(page->data, "<b>");
    result_release(&stored);
    result_release(&result);
}

TEST(the_one_trend_of_the_first_release_is_still_read)
{
    series_trend_list read = {0};
    views_read_trends(unit_json("{'trend': {'case': 'a', 'metric': 'latency_ns', 'values': [5]}}"),
                      &read);
    ck_assert(read.count == 1 && read.items[0].metric == &latency_metric);
    records_release(&series_trend_record, &read);
}
