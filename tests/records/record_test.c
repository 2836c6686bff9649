#include "records/baseline.h"
#include "records/manifest.h"
#include "records/result.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#define RELEASED FIXTURES "/released/1/"

/* 1 and 1.0 are the same number. */
static void assert_same(const json_t *found, const json_t *wanted, const char *place)
{
    const char *key;
    json_t *member;
    if (json_is_number(wanted))
        ck_assert_msg(json_is_number(found) &&
                          json_number_value(found) == json_number_value(wanted),
                      "%s", place);
    else if (!json_is_object(wanted) && !json_is_array(wanted))
        ck_assert_msg(json_equal(found, wanted), "%s", place);
    ck_assert_msg(found && json_object_size(found) == json_object_size(wanted) &&
                      json_array_size(found) == json_array_size(wanted),
                  "%s", place);
    json_object_foreach ((json_t *)wanted, key, member)
        assert_same(json_object_get(found, key), member, unit_printf("%s.%s", place, key));
    for (size_t i = 0; i < json_array_size(wanted); i++)
        assert_same(json_array_get(found, i), json_array_get(wanted, i), place);
}

static void assert_round_trip(const struct record_type *type, const json_t *object)
{
    assert_same(unit_keep_json(record_to_json(type, stored_record_of(type, object))), object, "");
}

TEST(released_files_are_written_back_as_they_were)
{
    const struct {
        const char *path;
        const struct record_type *type;
    } files[] = {
        {RELEASED "run/result.json", &result_record},
        {RELEASED "run/run.json", manifest_document.record},
        {RELEASED "baseline.json", baseline_document.record},
        {RELEASED "run/cases/paired_host_delegate_xnnpack_threads_1-c1fcfcbb/samples.json",
         &case_samples_record},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const json_t *object = unit_keep_json(json_read_file(files[i].path, &(struct error){0}));
        ck_assert_ptr_nonnull(object);
        assert_round_trip(files[i].type, object);
    }
}

static const char *const cases[] = {
    "{'verdict': 'pass', 'metrics': {}}",
    "{'verdict': 'pass', 'metrics': {}, 'notes': [], 'note': '', 'unchanged': false, 'launches': "
    "0}",
    "{'verdict': 'fail', 'metrics': {'later_ns': {'median': 1, 'newer': [1]}}, 'newer': {'a': "
    "null}}",
    "{'verdict': 'fail', 'metrics': {'speed_img_per_s': {'name': 'speed', 'unit': 'img/s',"
    " 'better': 'higher', 'median': 0.25}}, 'checks': [{'name': 'speed', 'status': 'fail', "
    "'evidence':"
    " {'unit': 'img/s', 'better': 'higher', 'old_img_per_s': 0.5, 'change': 0, 'causes': []}}]}",
    "{'verdict': 'pass', 'metrics': {}, 'checks': [{'name': 'tail_latency', 'status': 'pass',"
    " 'evidence': {'percentile': 'p99', 'median_ns': 3}}]}",
};

TEST_EACH(zeros_gaps_and_unknown_keys_survive, cases)
{
    assert_round_trip(&case_result_record, unit_json(cases[row]));
}

TEST(a_declared_metric_is_read_as_itself)
{
    const struct case_result *judged = stored_record(&case_result_record, cases[3]);
    const struct metric *speed =
        metric_declare("speed", "img/s", HIGHER_IS_BETTER, &(struct error){0});
    ck_assert_ptr_eq(judged->side.metrics.items[0].metric, speed);
    ck_assert_ptr_eq(check_comparison(case_check(judged, "speed"))->metric, speed);
    ck_assert_double_eq(check_comparison(case_check(judged, "speed"))->old.value, 0.5);
}

static const char *const mistakes[][2] = {
    {"{}", "verdict: this key is missing"},
    {"{'verdict': 'fine'}", "verdict: this is not one of fail, error, inconclusive, pass"},
    {"{'verdict': 'pass', 'cases': {}}", "cases: this is not a list"},
    {"{'verdict': 'pass', 'cases': [{'verdict': 'pass'}, 3]}", "cases[1]: this is not an object"},
    {"{'verdict': 'pass', 'cases': [{'verdict': 'pass', 'inferences': -1}]}",
     "cases[0].inferences: this is not a count"},
    {"{'verdict': 'pass', 'cases': [{'verdict': 'pass', 'metrics': {'init_ns': {'launches': [1, "
     "'2']}}}]}",
     "cases[0].metrics.init_ns.launches[1]: this is not a number"},
};

TEST_EACH(a_value_of_the_wrong_type_is_refused_with_its_place, mistakes)
{
    struct result result = {0};
    struct error error = {0};
    ck_assert(!record_from_json(&result_record, unit_json(mistakes[row][0]), &result, &error));
    assert_contains(error.message, mistakes[row][1]);
    result_release(&result);
}

TEST(text_from_a_file_is_printable)
{
    const struct case_result *judged =
        stored_record(&case_result_record, "{'verdict': 'pass', 'title': 'a\\u001b[2Jb\\u0007'}");
    ck_assert_ptr_null(strpbrk(judged->entry.title, "\x1b\a"));
}
