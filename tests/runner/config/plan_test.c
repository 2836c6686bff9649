#include "analyzers/detectors/gate_keys.h"
#include "runner/config/sides.h"
#include "tests/support/unit.h"

#define MODEL "name: a, model: a.tflite"
#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void add_case(json_t *cases, const struct plan_case *planned)
{
    json_t *entry = json_append_object(cases);
    json_set_text(entry, "id", planned->id);
    json_set_text(entry, "title", planned->title);
    json_set_whole(entry, "max_time_ns", planned->max_time_ns);
    json_set_whole(entry, "timeout_ns", side_timeout_ns(planned->sides[SIDE_NEW]));
    json_object_set(entry, "gates", planned->gates);
    for (size_t side = 0; side < planned->side_count; side++)
        json_object_set(entry, side_name(side), planned->sides[side]);
}

/* The cases as JSON, or the error's message as a string. */
static json_t *outcome(const char *text, const char *filter)
{
    struct config config;
    struct plan plan;
    struct error error = {0};
    ck_assert_msg(
        config_parse(&config, span_of(text), "/c.yaml", detectors_list_gates, NULL, &error), "%s",
        error.message);
    bool built =
        plan_build(&plan, &config, &error) && (!filter || plan_filter(&plan, filter, &error));
    json_t *cases = built ? json_array() : json_string(error.message);
    for (size_t i = 0; built && i < plan.cases.count; i++)
        add_case(cases, &plan.cases.items[i]);
    plan_release(&plan);
    config_release(&config);
    return unit_keep_json(cases);
}

static const char *const plans[][2] = {
    {"benchmarks: [{" MODEL "}]",
     "[{'id': 'a/host/delegate=xnnpack,threads=1', 'title': 'a / host / xnnpack / 1 thread',"
     "  'new': {'runtime': 'litert'}, 'old': null, 'max_time_ns': 0, 'timeout_ns': 60e9}]"},
    {"benchmarks: [{name: a, command: [x]}]",
     "[{'id': 'a/host/default', 'new': {'runtime': 'command'}}]"},
    {"benchmarks: [{" MODEL ", threads: [1, 2], delegate: [xnnpack, gpu]}]",
     "[{'id': 'a/host/delegate=xnnpack,threads=1'}, {'id': 'a/host/delegate=xnnpack,threads=2'},"
     " {'id': 'a/host/delegate=gpu,threads=1'}, {'new': {'delegate': 'gpu', 'threads': 2}}]"},
    {"benchmarks: [{name: a, command: x, model: [1/m, 2/m, 2/n]}]",
     "[{'id': 'a/host/model=m#1'}, {'id': 'a/host/model=m#2'}, {'id': 'a/host/model=n'}]"},
    {"benchmarks: [{name: a, command: x, model: [{url: 'https://u:p@example.test/m?token=t', "
     "sha256: " HASH "}]}]",
     "[{'id': 'a/host/model=m'}]"},
    {"targets: {big: {}, little: {}}\n"
     "benchmarks: [{name: a, command: x}, {name: b, command: x, targets: little}]",
     "[{'id': 'a/big/default'}, {'id': 'a/little/default'}, {'id': 'b/little/default'}]"},

    {"benchmarks: [{" MODEL ", threads: [1, 2], against: {model: b}}]",
     "[{'new': {'model': {'path': '/a.tflite'}}, 'old': {'model': {'path': '/b'}, 'threads': 1}},"
     " {'old': {'threads': 2, 'against': null}}]"},
    {"benchmarks: [{" MODEL ", library: x.so, against: {runtime_version: 2.3.0}}]",
     "[{'new': {'library': '/x.so'}, 'old': {'library': null, 'runtime_version': '2.3.0'}}]"},
    {"benchmarks: [{" MODEL ", delegate: gpu, against: {runtime: command, command: x}}]",
     "[{'old': {'runtime': 'command', 'delegate': null}}]"},

    {"sampling: {max_time: 5s}\n"
     "benchmarks: [{" MODEL ", sampling: {max_time: 1s}}, {name: b, model: b}]",
     "[{'max_time_ns': 1e9}, {'max_time_ns': 5e9}]"},
    {"gates: {latency: {budget: 1s, max_regression: 1%}, peak_memory: off, partitions: {max: 1}}\n"
     "benchmarks:\n"
     "- {" MODEL ", gates: {latency: {budget: 2s}, peak_memory: {budget: 1B}, partitions: off}}\n"
     "- {name: b, model: b}",
     "[{'gates': {'latency': {'budget': 2e9, 'max_regression': 0.01},"
     "            'peak_memory': {'budget': 1}, 'partitions': false}},"
     " {'gates': {'latency': {'budget': 1e9}, 'peak_memory': false, 'partitions': {'max': 1}}}]"},
    /* A shared gate about models skips a command, unless it would then apply to nothing. */
    {"gates: {partitions: {max: 1}}\nbenchmarks: [{" MODEL "}, {name: b, command: x}]",
     "[{'gates': {'partitions': {}}}, {'gates': {'partitions': null}}]"},
    {"gates: {partitions: {max: 1}}\nbenchmarks: [{name: b, command: x}]",
     "[{'gates': {'partitions': {}}}]"},
    {"gates: {model_size: {budget: 1B}}\nbenchmarks: [{" MODEL
     "}, {name: b, command: x, model: b}]",
     "[{'gates': {'model_size': {}}}, {'gates': {'model_size': {}}}]"},
};

TEST_EACH(plans_cases, plans)
{
    assert_json(outcome(plans[row][0], NULL), plans[row][1]);
}

/* The benchmark starts in column 3 of line 2. */
static const char *const mistakes[][2] = {
    {"name: a", "c.yaml:2:3: the runtime litert needs 'model'"},
    {"name: " HASH HASH HASH "123456789, model: m", "a name must be one line of 1 to 200 bytes"},
    {"name: '', model: m", "c.yaml:2:10: a name must be one line"},
    {MODEL ", threads: [2, 2]", "two cases would be called 'a/host/delegate=xnnpack,threads=2'"},
    {MODEL ", targets: [hots]", "c.yaml:2:40: no target is called 'hots'; did you mean 'host'?"},
    {MODEL ", targets: []", "nothing would run"},
    {"name: a, command: x, timing: {pattern: '(1)'}", "'unit' is missing in timing"},
    {MODEL ", delegate: nnapi",
     "choose from: xnnpack, gpu, npu, none, or use runtime: onnxruntime or benchmark-model"},
    {MODEL ", library: x, runtime_version: 1", "keep one"},
    {MODEL ", inputs: {x: {range: [2, 1]}}", "a range is two numbers"},
    {MODEL ", inputs: {x: {shape: [1, 1, 1, 1, 1, 1, 1, 1, 1]}}", "8 dimensions at most"},
    {MODEL ", against: {command: x}", "'command' is for the runtime command, not litert"},
    {"name: a, model: {url: 'https://example.test/m'}", "needs its sha256"},
    {"name: a, model: {sha256: " HASH "}", "either a path or a url"},
    {"name: a, command: x, delegate: gpu", "c.yaml:2:35: 'delegate' is for the runtime litert"},
    {"name: a, command: ./bench --fast", "a command is a list"},
    {"name: a, command: []", "a command is a list"},
    {"name: a, command: x, timing: {pattern: took, unit: ms}", "no group for the time"},
};

TEST_EACH(refuses_keys_that_do_not_fit_together, mistakes)
{
    const char *text = unit_printf("benchmarks:\n- {%s}", mistakes[row][0]);
    assert_contains(json_string_value(outcome(text, NULL)), mistakes[row][1]);
}

TEST(limits_the_number_of_cases)
{
    struct buffer *numbers = unit_buffer();
    for (int i = 1; i <= 101; i++)
        buffer_printf(numbers, "%d, ", i);
    const char *text =
        unit_printf("benchmarks: [{" MODEL ", threads: [%s], runtime_version: [%s]}]",
                    numbers->data, numbers->data);
    assert_contains(json_string_value(outcome(text, NULL)), "more than 10000 cases");
}

#define THREE_CASES \
    "benchmarks: [{name: a, command: x, threads: [1, 16]}, {name: 'b (c++', command: x}]"

static const char *const filters[][2] = {
    {"^a/", "[{'id': 'a/host/threads=1'}, {'id': 'a/host/threads=16'}]"},
    {"=1$|default", "[{'id': 'a/host/threads=1'}, {'id': 'b (c++/host/default'}]"},
    {"a/host/threads=1", "[{'id': 'a/host/threads=1'}]"},
    {"b (c++/host/default", "[{'id': 'b (c++/host/default'}]"},
};

TEST_EACH(a_filter_is_a_whole_id_or_else_a_pattern, filters)
{
    assert_json(outcome(THREE_CASES, filters[row][0]), filters[row][1]);
}

TEST(a_filter_that_keeps_nothing_is_a_mistake)
{
    assert_contains(json_string_value(outcome(THREE_CASES, "z")),
                    "matches no case; ids look like 'a/host/threads=1'");
    assert_contains(json_string_value(outcome(THREE_CASES, "(")), "--filter: bad regular");
}

TEST(a_config_of_gates_alone_has_nothing_to_run)
{
    assert_contains(json_string_value(outcome("gates: {}", NULL)),
                    "c.yaml:1:1: there are no benchmarks");
    assert_contains(json_string_value(outcome("benchmarks: []", NULL)),
                    "c.yaml:1:13: there are no benchmarks");
}
