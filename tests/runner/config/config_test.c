#include "analyzers/detectors/gate_keys.h"
#include "base/file.h"
#include "runner/config/config.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define ONE_MODEL "benchmarks:\n  - name: a\n    model: a.tflite\n"
#define TWO_MODELS ONE_MODEL "  - {name: b.1, model: b.tflite}\n"

static json_t *parsed(const char *text, const char *override)
{
    struct config config;
    struct error error = {0};
    ck_assert_msg(config_parse(&config, span_of(text), "/project/c.yaml", detectors_list_gates,
                               (const char *[]){override, NULL}, &error),
                  "%s", error.message);
    json_t *root = unit_keep_json(json_incref(config.root));
    config_release(&config);
    return root;
}

static const char *refusal(const char *text, const char *override)
{
    struct config config;
    struct error error = {0};
    ck_assert(!config_parse(&config, span_of(text), "c.yaml", detectors_list_gates,
                            (const char *[]){override, NULL}, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    config_release(&config);
    return unit_printf("%s", error.message);
}

/* Lines of a benchmark, and what they become. */
static const char *const values[][2] = {
    {"timeout: 1.5 min", "{'timeout': 90e9, 'threads': null}"},
    {"threads: 2", "{'threads': 2, 'model': {'path': '/project/a.tflite'}}"},
    {"threads: [1, '4']", "{'threads': [1, 4]}"},
    {"Threads: ' 2 '\n    DELEGATE: GPU", "{'threads': 2, 'delegate': 'gpu'}"},
    {"runtime-version: 2.10", "{'runtime_version': '2.10'}"},
    {"library: /lib/x.so", "{'library': '/lib/x.so'}"},
    {"library: ~/x.so", "{'library': '/home/user/x.so'}"},
    {"trace: No", "{'trace': false}"},
    {"command: ./bench", "{'command': ['./bench']}"},
    {"command: [echo, ' x ', '', null, 010]", "{'command': ['echo', ' x ', '', 'null', '010']}"},
    {"inputs: {image: in.npy, 1: {shape: 8}}",
     "{'inputs': {'image': {'file': '/project/in.npy'}, '1': {'shape': [8]}}}"},
    {"gates: {latency: off, peak_memory: {budget: 2MiB, max_regression: 5 %}, partitions: }",
     "{'gates': {'latency': false, 'peak_memory': {'budget': 2097152, 'max_regression': 0.05},"
     " 'partitions': {}}}"},
    {"gates: {delegate_fallback: {allow: []}}", "{'gates': {'delegate_fallback': {'allow': []}}}"},
    {"signature: 'a:\u00a0b' # c:\u00a0d", "{'signature': 'a:\u00a0b'}"},
    {"threads: ${COUNT}", "{'threads': 4}"},
    {"signature: ${UNSET:-a}-${EMPTY:-b}-${COUNT:-c}-${EMPTY}", "{'signature': 'a-b-4-'}"},
    {"signature: $${COUNT} $COUNT", "{'signature': '${COUNT} $COUNT'}"},
    {"signature: ${TRICKY}", "{'signature': '[a]: ${COUNT}'}"},
};

TEST_EACH(converts_values, values)
{
    clearenv();
    setenv("HOME", "/home/user", 1);
    setenv("COUNT", "4", 1);
    setenv("EMPTY", "", 1);
    setenv("TRICKY", "[a]: ${COUNT}", 1);
    json_t *root = parsed(unit_printf(ONE_MODEL "    %s\n", values[row][0]), NULL);
    assert_json(json_array_get(json_object_get(root, "benchmarks"), 0), values[row][1]);
}

static const char *const mistakes[][2] = {
    {ONE_MODEL "    thraeds: 2",
     "c.yaml:4:5: unknown key 'thraeds' in benchmarks; did you mean 'threads'?"},
    {ONE_MODEL "gates: {fallback: {}}",
     "c.yaml:4:9: unknown key 'fallback' in gates; did you mean 'delegate_fallback'?"},
    {ONE_MODEL "common: &common {}", "keep YAML anchors under a key that starts with x-"},
    {ONE_MODEL "    threads: [1, 0]",
     "c.yaml:4:18: threads: '0' is not valid; write a whole number from 1 to 256"},
    {ONE_MODEL "    threads: 1.5", "c.yaml:4:14: threads: '1.5' is not valid"},
    {ONE_MODEL "    threads: []", "c.yaml:4:14: threads is an empty list"},
    {ONE_MODEL "    threads:", "threads: the value is missing"},
    {ONE_MODEL "baseline: ~", "c.yaml:4:11: baseline: the value is missing"},
    {ONE_MODEL "baseline: ' '", "the path is empty"},
    {ONE_MODEL "    timeout: 60", "c.yaml:4:14: timeout: '60' has no unit"},
    {ONE_MODEL "    timeout: 1,5 s", "c.yaml:4:14: timeout: the comma in '1,5' could mark"},
    {ONE_MODEL "    rate: 29,97", "c.yaml:4:11: rate: the comma in '29,97' could mark"},
    {ONE_MODEL "    rate: 0", "write a number from 0.1 to 100000"},
    {ONE_MODEL "gates: {latency: {budget: 1,5 ms}}", "c.yaml:4:27: the comma in '1,5' could"},
    {ONE_MODEL "gates: {latency: {max_regression: 0,5%}}", "the comma in '0,5' could mark"},
    {ONE_MODEL "    provider_options: {scale: 0,5}", "the comma in '0,5' could mark"},
    {ONE_MODEL "    timeout: 0s", "give at least 1.00 ms"},
    {ONE_MODEL "    delegate: tpu",
     "'tpu' is not known; use xnnpack, gpu, npu, none, external, nnapi"},
    {ONE_MODEL "    trace: maybe", "neither true nor false"},
    {ONE_MODEL "    signature: [a]", "expected one value, not a list"},
    {ONE_MODEL "    signature: \"a\\0b\"", "cannot hold a NUL"},
    {ONE_MODEL "    signature: ${UNSET}", "c.yaml:4:16: signature: the environment variable UNSET"},
    {ONE_MODEL "    signature: ${OPEN", "never closed"},
    {ONE_MODEL "    timing: {pattern: '(', unit: ms}", "c.yaml:4:23: pattern: bad regular"},
    {ONE_MODEL "    against: b.tflite", "write it like {model: old.onnx}"},
    {ONE_MODEL "    against: {gates: {}}", "c.yaml:4:15: 'gates' applies to both"},
    {ONE_MODEL "    against: {threads: [1, 2]}", "expected one value, not a list"},
    {ONE_MODEL "    against: {model: {url: 'file:///a'}}", "must start with http"},
    {ONE_MODEL "    against: {model: {sha256: abc}}", "not 64 hexadecimal digits"},
    {ONE_MODEL "    model: b.tflite", "c.yaml:4:5: 'model' is already set on line 3"},
    {ONE_MODEL "    Model: b.tflite", "c.yaml:4:5: 'model' is set twice"},
    {ONE_MODEL "targets: [host]", "each entry of targets needs a name"},
    {ONE_MODEL "targets: {host: {cpus: 3-1}}", "not a list of CPUs"},
    {ONE_MODEL "\tthreads: 2", "c.yaml:4:1: not valid YAML"},
    {ONE_MODEL "\tthreads: 2", "indent with spaces, not tabs"},
    {ONE_MODEL "    threads: [1, 2\n", "check the indentation, brackets and quotes"},
    {ONE_MODEL "# caf\xe9 au lait", "c.yaml:4:7: not valid YAML"},
    {"```yaml\n" ONE_MODEL "```\n", "c.yaml:1:1: this is a Markdown code fence"},
    {ONE_MODEL "    seed:\u00a01\n    threads: 2\n", "c.yaml:4:1: this line has a no-break"},
    {ONE_MODEL "\u00a0\u00a0\u00a0\u00a0seed: 1\n", "c.yaml:4:1: this line has a no-break"},
    {ONE_MODEL "    signature: \u00a0main", "c.yaml:4:16: this line has a no-break"},
    {ONE_MODEL "---\n" ONE_MODEL, "c.yaml:4:1: a second YAML document"},
    {ONE_MODEL "    <<: *later\nx-a: &later {}", "c.yaml:4:9: no anchor '&later'"},
    {ONE_MODEL "    <<: text", "'<<' merges mappings"},
    {ONE_MODEL "    [a]: b", "a key must be plain text"},
    {"x-loop: &loop [*loop]", "no anchor '&loop' is complete"},
    {"benchmarks:\n  - model: a.tflite", "c.yaml:2:5: 'name' is missing"},
    {"", "c.yaml:1:1: this is not a config"},
    {"- a", "perfgate init MODEL"},
};

TEST_EACH(a_mistake_names_its_place_and_cure, mistakes)
{
    unsetenv("UNSET");
    assert_contains(refusal(mistakes[row][0], NULL), mistakes[row][1]);
}

static const char *const documents[][2] = {
    {"x-a: &a {threads: 2, seed: 1}\n.b: &b {threads: 3, timeout: 1s}\n" ONE_MODEL
     "    <<: [*a, *b]\n    seed: 9",
     "{'benchmarks': [{'threads': 2, 'seed': 9, 'timeout': 1e9}], 'x-a': null}"},
    {"x-a: &a {Runtime-Version: 1}\n" ONE_MODEL "    <<: *a\n    runtime_version: 2",
     "{'benchmarks': [{'runtime_version': '2'}]}"},
    {"x-a: &a {NO_PROXY: a}\n" ONE_MODEL "    env: {<<: *a, no_proxy: b}",
     "{'benchmarks': [{'env': {'NO_PROXY': 'a', 'no_proxy': 'b'}}]}"},
    {"%YAML 1.1\n---\nbenchmarks: {name: a}\n...\n", "{'benchmarks': [{'name': 'a'}]}"},
    {"{\"benchmarks\": [{\"name\": \"a\"}]}", "{'benchmarks': [{'name': 'a'}]}"},
    {ONE_MODEL "targets: {little: {cpus: [0, 2-3]}, any: }",
     "{'targets': {'little': {'cpus': '0,2-3'}, 'any': {}}}"},
};

TEST_EACH(reads_anchors_merges_and_other_styles, documents)
{
    assert_json(parsed(documents[row][0], NULL), documents[row][1]);
}

static const char *const overrides[][3] = {
    {ONE_MODEL, "gates.latency.max_regression=5%",
     "{'gates': {'latency': {'max_regression': 0.05}}}"},
    {ONE_MODEL "gates: {latency: {budget: 1s}}", "Gates.latency.max-regression = 5%",
     "{'gates': {'latency': {'max_regression': 0.05, 'budget': 1e9}}}"},
    {TWO_MODELS, "threads=[1, 2]", "{'benchmarks': [{'threads': [1, 2]}, {'threads': [1, 2]}]}"},
    {TWO_MODELS, "benchmarks.b.1.seed=2", "{'benchmarks': [{'seed': null}, {'seed': 2}]}"},
    {TWO_MODELS, "benchmarks.0.seed=2", "{'benchmarks': [{'seed': 2}, {'seed': null}]}"},
    {ONE_MODEL, "max_time=2s", "{'sampling': {'max_time': 2e9}}"},
    {ONE_MODEL, "latency.budget=1s", "{'gates': {'latency': {'budget': 1e9}}}"},
    {ONE_MODEL, "inputs.input.1.shape=[2]",
     "{'benchmarks': [{'inputs': {'input.1': {'shape': [2]}}}]}"},
    {ONE_MODEL, "session_options.session.x=0",
     "{'benchmarks': [{'session_options': {'session.x': '0'}}]}"},
    {ONE_MODEL, "env.FLAGS=a=b", "{'benchmarks': [{'env': {'FLAGS': 'a=b'}}]}"},
    {ONE_MODEL "    env: {NO_PROXY: a}", "env.no_proxy=b",
     "{'benchmarks': [{'env': {'NO_PROXY': 'a', 'no_proxy': 'b'}}]}"},
    {"benchmarks: {name: a}", "threads=2", "{'benchmarks': [{'name': 'a', 'threads': 2}]}"},
    {ONE_MODEL "    inputs: {image: in.raw}", "inputs.image.shape=[2, 8]",
     "{'benchmarks': [{'inputs': {'image': {'file': '/project/in.raw', 'shape': [2, 8]}}}]}"},
    {"benchmarks: [{name: a, env: &env {A: 1}}, {name: b, env: *env}]", "benchmarks.b.env.A=2",
     "{'benchmarks': [{'env': {'A': '1'}}, {'env': {'A': '2'}}]}"},
};

TEST_EACH(set_changes_only_what_it_names, overrides)
{
    assert_json(parsed(overrides[row][0], overrides[row][1]), overrides[row][2]);
}

static const char *const bad_overrides[][2] = {
    {"threads", "--set threads: expected key=value"},
    {"=1", "expected key=value"},
    {"threads=", "--set threads: the value is missing"},
    {"threads=many", "--set threads: 'many' is not valid"},
    {"threads=[1", "not valid YAML"},
    {"thraeds=2", "did you mean 'threads'?"},
    {"max_tme=2s", "did you mean 'max_time'?"},
    {"inputs.x.shap=[2]", "did you mean 'shape'?"},
    {"gates.latncy=off", "--set gates.latncy: unknown key 'latncy' in gates; did you mean"},
    {"benchmarks.c.threads=2", "'c.threads' matches no entry"},
};

TEST_EACH(a_bad_override_names_the_option, bad_overrides)
{
    assert_contains(refusal(TWO_MODELS, bad_overrides[row][0]), bad_overrides[row][1]);
}

static const struct {
    const char *mark;
    size_t width, position; /* of a character, and of its low byte */
} encodings[] = {{"", 1, 0}, {"\xef\xbb\xbf", 1, 0}, {"\xff\xfe", 2, 0}, {"\xfe\xff", 2, 1}};

TEST_EACH(reads_a_file_saved_on_windows, encodings)
{
    struct buffer *saved = unit_buffer();
    buffer_add_text(saved, encodings[row].mark);
    for (const char *at = "benchmarks:  \r\n- name : a \r\n\r\n  threads: 2\t\r\n"; *at; at++) {
        char bytes[2] = {0};
        bytes[encodings[row].position] = *at;
        buffer_add(saved, bytes, encodings[row].width);
    }
    struct config config;
    struct error error = {0};
    ck_assert(file_write("c.yaml", (struct span){saved->data, saved->length}, &error));
    ck_assert_msg(config_load(&config, "c.yaml", detectors_list_gates, NULL, &error), "%s",
                  error.message);
    assert_json(config.root, "{'benchmarks': [{'name': 'a', 'threads': 2}]}");
    ck_assert_str_eq(config.folder, unit_keep(path_absolute(".")));
    config_release(&config);
}

TEST(refuses_an_alias_bomb)
{
    struct buffer *text = unit_buffer();
    buffer_add_text(text, "x-0: &a0 [x]\n");
    for (int level = 1; level < 30; level++)
        buffer_printf(text, "x-%d: &a%d [%s]\n", level, level,
                      unit_repeat(unit_printf("*a%d, ", level - 1), 9));
    assert_contains(refusal(text->data, NULL), "more than 200000 values");
}

TEST(refuses_aliases_that_multiply_a_long_text)
{
    const char *text = unit_printf("x-a: &a %s\n" ONE_MODEL "    command: [%s]",
                                   unit_repeat("x", 60000), unit_repeat("*a, ", 1000));
    assert_contains(refusal(text, NULL), "counting aliases in full");
}

static const char *nested(size_t depth)
{
    return unit_printf(ONE_MODEL "x-deep: %s%s", unit_repeat("[", depth - 1),
                       unit_repeat("]", depth - 1));
}

TEST(limits_the_depth)
{
    parsed(nested(DOCUMENT_MOST_DEPTH), NULL);
    assert_contains(refusal(nested(DOCUMENT_MOST_DEPTH + 1), NULL), "nested more than 32 deep");
    assert_contains(refusal(nested(100000), NULL), "nested more than 32 deep");
    assert_contains(refusal(ONE_MODEL, unit_printf("%sa=1", unit_repeat("a.", 100000))), "--set");
}

TEST(limits_keys_anchors_and_values)
{
    struct buffer *keys = unit_buffer();
    for (int i = 0; i <= 1000; i++)
        buffer_printf(keys, "x-%d: 1\n", i);
    assert_contains(refusal(keys->data, NULL), "c.yaml:1001:1: more than 1000 keys");
    assert_contains(refusal(unit_repeat("- &a 1\n", 1001), NULL), "more than 1000 anchors");
    setenv("LONG", unit_repeat("x", 40 * KIB), 1);
    assert_contains(refusal(ONE_MODEL "    signature: ${LONG}${LONG}", NULL), "longer than 64 KiB");
}

TEST(limits_the_size_of_the_file)
{
    unit_write("c.yaml", unit_printf(ONE_MODEL "#%s", unit_repeat("####", MIB / 4)));
    struct config config;
    struct error error = {0};
    ck_assert(!config_load(&config, "c.yaml", detectors_list_gates, NULL, &error));
    assert_contains(error.message, "limit of 1024 KiB");
    config_release(&config);
}
