#include "analyzers/gate/acceptance.h"
#include "records/environment.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

static const struct case_result *case_with(const char *changes)
{
    json_t *result_case =
        unit_json("{'id': 'a', 'verdict': 'pass', 'environment': {'processor': 'x', 'cpus': 2},"
                  " 'workload': {'fingerprint': 'f'}, 'facts': {'partitions': 1, 'size': 9},"
                  " 'metrics': {'latency_ns': {'median': 100, 'launches': [99, 101]}}}");
    json_object_update(result_case, unit_json(changes));
    return stored_record_of(&case_result_record, result_case);
}

static const struct run_origin *run_named(const char *id)
{
    return stored_record(&run_origin_record, unit_printf("{'run_id': '%s'}", id));
}

static struct baseline *empty_baseline(void)
{
    return stored_record(baseline_document.record, "{'cases': {}}");
}

static json_t *as_stored(const struct baseline *baseline)
{
    return unit_keep_json(document_to_json(&baseline_document, baseline));
}

static struct baseline *with_one_run(void)
{
    struct baseline *baseline = empty_baseline();
    ck_assert_int_eq(
        baseline_accept(baseline, case_with("{}"), run_named("1"), false, unit_buffer()),
        ACCEPT_STARTED_ANEW);
    return baseline;
}

static const struct {
    const char *changes, *run;
    bool replace;
    enum acceptance acceptance;
    const char *entry;
} second_runs[] = {
    {"{}", "2", false, ACCEPT_ADDED_RUN,
     "{'runs': [{'run': '1'}, {'run': '2', 'latency_ns': 100}]}"},
    {"{}", "1", false, ACCEPT_ALREADY_HELD, "{'runs': [{'run': '1'}]}"},
    {"{}", "2", true, ACCEPT_STARTED_ANEW, "{'runs': [{'run': '2'}]}"},
    {"{'verdict': 'error'}", "2", true, ACCEPT_SKIPPED, "{'runs': [{'run': '1'}]}"},
    {"{'facts': {'size': 9}}", "2", false, ACCEPT_ADDED_RUN, "{'facts': {'partitions': 1}}"},
    {"{'verdict': 'fail', 'error': 'no trace'}", "2", true, ACCEPT_SKIPPED,
     "{'runs': [{'run': '1'}]}"},
    {"{'workload': {'fingerprint': 'g'}, 'facts': {}}", "2", false, ACCEPT_ADDED_RUN,
     "{'fingerprint': 'g', 'facts': {'partitions': null}, 'runs': [{'run': '1'}, {'run': '2'}]}"},
    {"{'workload': {'fingerprint': 'g'}, 'metrics': {'latency_ns': {'median': 200}},"
     " 'facts': {'size': 1}}",
     "2", false, ACCEPT_DISAGREES,
     "{'fingerprint': 'f', 'facts': {'size': 1}, 'runs': [{'run': '1'}]}"},
    {"{'metrics': {'latency_ns': {'median': 50}}}", "2", false, ACCEPT_DISAGREES,
     "{'runs': [{'run': '1'}]}"},
    {"{'metrics': {'latency_ns': {'median': 50}}}", "2", true, ACCEPT_STARTED_ANEW,
     "{'runs': [{'run': '2'}]}"},
    {"{'disturbance': 0.5}", "2", true, ACCEPT_DISTURBED,
     "{'runs': [{'run': '1', 'latency_ns': 100}, {'run': '2', 'latency_ns': null}]}"},
    {"{'environment': {'processor': 'y'}}", "2", false, ACCEPT_STARTED_ANEW,
     "{'environment': {'processor': 'x'}, 'runs': [{'run': '1'}],"
     " 'other_environments': [{'environment': {'processor': 'y'}, 'runs': [{'run': '2'}]}]}"},
    {"{'environment': {'processor': 'y'}}", "2", true, ACCEPT_STARTED_ANEW,
     "{'environment': {'processor': 'y', 'cpus': null}, 'runs': [{'run': '2'}]}"},
    {"{'checks': [{'name': 'latency', 'status': 'fail',"
     " 'evidence': {'baseline_runs': 1, 'regressed': true}}]}",
     "2", false, ACCEPT_DISAGREES, "{'runs': [{'run': '1'}]}"},
    {"{'id': 'b'}", "2", true, ACCEPT_STARTED_ANEW, "{'runs': [{'run': '1'}]}"},
};

TEST_EACH(a_run_joins_only_its_like, second_runs)
{
    struct baseline *baseline = with_one_run();
    ck_assert_int_eq(baseline_accept(baseline, case_with(second_runs[row].changes),
                                     run_named(second_runs[row].run), second_runs[row].replace,
                                     unit_buffer()),
                     second_runs[row].acceptance);
    assert_json(json_at(as_stored(baseline), "cases.a"), second_runs[row].entry);
}

TEST(a_failed_run_is_refused_with_the_change_that_failed)
{
    struct buffer *why = unit_buffer();
    const struct case_result *failed =
        case_with("{'checks': [{'name': 'latency', 'status': 'fail',"
                  " 'evidence': {'baseline_runs': 1, 'regressed': true, 'change': 0.061}}]}");
    baseline_accept(with_one_run(), failed, run_named("2"), false, why);
    assert_contains(buffer_text(why), "its latency changed by +6.1% against the baseline");
}

TEST(the_oldest_runs_give_way)
{
    struct baseline *baseline = with_one_run();
    for (int run = 2; run <= BASELINE_MOST_RUNS + 2; run++)
        baseline_accept(baseline, case_with("{}"), run_named(unit_printf("%d", run)), false,
                        unit_buffer());
    const json_t *runs = json_at(as_stored(baseline), "cases.a.runs");
    ck_assert_uint_eq(json_array_size(runs), BASELINE_MOST_RUNS);
    assert_json(json_array_get(runs, 0), "{'run': '3'}");
}

static const char *const environments[][2] = {
    {"{'cpus': 2.0, 'processor': 'x'}", NULL},
    {"{'processor': 'x', 'cpus': 1.5}", "cpus was 2, and is 1.5"},
    {"{'cpus': 2}", "processor was 'x', and is ''"},
    {"{'processor': 'x', 'cpus': 2, 'governor': 'g'}", "governor was '', and is 'g'"},
};

TEST_EACH(names_how_an_environment_differs, environments)
{
    char *difference = environment_difference(baseline_entry(with_one_run(), "a")->environment,
                                              unit_json(environments[row][0]));
    ck_assert_pstr_eq(unit_keep(difference), environments[row][1]);
}

static const char *const systems[][2] = {
    {"Linux 6.1.0-19-amd64 x86_64", NULL},
    {"Linux 6.1.140+ x86_64", NULL},
    {"Linux 6.1 x86_64", NULL},
    {"Linux 6.12.0-18-amd64 x86_64", "system was 'Linux 6.1 x86_64', and is 'Linux 6.12 x86_64'"},
    {"Linux 6.1.0-18-amd64 i686", "system was 'Linux 6.1 x86_64', and is 'Linux 6.1 i686'"},
};

TEST_EACH(a_patch_level_is_no_other_environment, systems)
{
    char *difference =
        environment_difference(unit_json("{'system': 'Linux 6.1.0-18-amd64 x86_64'}"),
                               unit_json(unit_printf("{'system': '%s'}", systems[row][0])));
    ck_assert_pstr_eq(unit_keep(difference), systems[row][1]);
}

TEST(the_file_is_the_same_in_whatever_order_cases_came)
{
    struct baseline *forwards = with_one_run(), *backwards = empty_baseline();
    baseline_accept(forwards, case_with("{'id': 'b'}"), run_named("1"), false, unit_buffer());
    baseline_accept(backwards, case_with("{'id': 'b'}"), run_named("1"), false, unit_buffer());
    baseline_accept(backwards, case_with("{}"), run_named("1"), false, unit_buffer());
    struct error error = {0};
    ck_assert(baseline_write("new/1.json", forwards, &error) &&
              baseline_write("2.json", backwards, &error));
    ck_assert_str_eq(unit_read("new/1.json"), unit_read("2.json"));
    struct baseline *again = empty_baseline();
    ck_assert(baseline_read("2.json", again, &error));
    ck_assert(json_equal(as_stored(again), as_stored(forwards)));
}

static const char *const bad_files[][2] = {
    {"{}", "b.json: this is not a baseline"},
    {"{\"format_version\": \"1\"}", "format_version is in quotes"},
    {"{\"format_version\": 1, \"cases\": {\"a\": {\"runs\": [], \"facts\": "
     "{\"fallback_operators\": {\"GATHER\": null}}}}}",
     "in the case 'a': facts.fallback_operators.GATHER: this is not a number"},
    {"{\"format_version\": 99, \"cases\": {}}", "upgrade perfgate"},
    {"{\"format_version\": 1, \"cases\": []}", "make one from a result with 'perfgate accept'"},
    {"{\"format_version\": 1, \"cases\": {\"a\": {\"facts\": {}}}}",
     "in the case 'a': runs: this key is missing"},
};

TEST_EACH(refuses_what_is_no_baseline, bad_files)
{
    unit_write("b.json", bad_files[row][0]);
    struct error error = {0};
    ck_assert(!baseline_read("b.json", empty_baseline(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    assert_contains(error.message, bad_files[row][1]);
}
