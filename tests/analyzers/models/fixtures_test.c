/* What the real exporters wrote: whole, cut short and with bytes changed. */
#include "analyzers/models/model.h"
#include "base/file.h"
#include "base/random.h"
#include "tests/fuzz/exercise.h"
#include "tests/support/unit.h"

#include <glob.h>

enum { CUTS = 150, SHORTEST_LENGTHS = 48, CHANGES = 60 };

static const char *const folders[] = {"pte", "tosa", "vgf", "etrecord", "onnx", "tflite", "gguf"};

static struct span content_at(const char *path)
{
    struct buffer *content = unit_buffer();
    ck_assert(file_read(path, MIB, content, &(struct error){0}));
    return (struct span){content->data, content->length};
}

static struct span fixture(const char *name)
{
    return content_at(unit_printf("%s/%s", FIXTURES, name));
}

static json_t *graph_of(struct span content)
{
    struct error error = {0};
    json_t *graph = unit_keep_json(model_read(content, &error));
    ck_assert_msg(graph, "%s", error.message);
    return graph;
}

static void for_each_fixture(int row, void (*check)(const char *path, struct span content))
{
    glob_t found;
    ck_assert_int_eq(glob(unit_printf("%s/%s/*", FIXTURES, folders[row]), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check(found.gl_pathv[i], content_at(found.gl_pathv[i]));
    globfree(&found);
}

/* A FlatBuffer may end in padding, or in fields that nothing here needs. */
static void check_cuts(const char *path, struct span content)
{
    const json_t *whole = graph_of(content);
    struct random random = {7};
    size_t refused = 0;
    for (size_t cut = 0; cut < CUTS; cut++) {
        size_t length = (cut < SHORTEST_LENGTHS ? cut : random_next(&random)) % content.length;
        struct error error = {0};
        json_t *graph = unit_keep_json(model_read(unit_exact_copy(content.data, length), &error));
        refused += !graph;
        if (graph)
            ck_assert_msg(json_equal(graph, whole), "%s at %zu", path, length);
        else
            ck_assert_msg(error.kind == ERROR_INPUT &&
                              strstr(error.message, length < SHORTEST_LENGTHS ? ";" : "cut off"),
                          "%s at %zu: %s", path, length, error.message);
    }
    ck_assert_msg(refused >= CUTS * 9 / 10, "%s: only %zu were refused", path, refused);
}

TEST_EACH(a_cut_one_is_refused_as_cut_off, folders)
{
    for_each_fixture(row, check_cuts);
}

static void check_changes(const char *path, struct span content)
{
    struct random random = {9};
    for (size_t change = 0; change < CHANGES; change++) {
        struct span copy = unit_exact_copy(content.data, content.length);
        ((char *)copy.data)[random_next(&random) % copy.length] = (char)random_next(&random);
        struct error error = {0};
        json_t *graph = unit_keep_json(model_read(copy, &error));
        ck_assert_msg(graph || (error.kind == ERROR_INPUT && strchr(error.message, ';')), "%s: %s",
                      path, error.message);
        if (graph)
            exercise_graph(graph);
    }
}

TEST_EACH(a_changed_byte_gives_a_graph_or_a_next_step, folders)
{
    for_each_fixture(row, check_changes);
}

static const struct {
    const char *name, *expected;
} described[] = {
    {"pte/xnnpack.pte",
     "{'format': 'pte', 'placed': true, 'quantized': null, 'operators': {'XnnpackBackend': 1},"
     " 'inputs': [{'type': 'float32', 'shape': [1, 3, 32, 32]}], 'subgraph_names': ['forward'],"
     " 'delegates': [{'backend': 'XnnpackBackend', 'node': 0, 'operators': {'Conv2d': 3}}]}"},
    {"pte/portable.pte",
     "{'placed': true, 'delegates': [], 'operators': {'aten::convolution': 3}}"},
    {"pte/ethos.pte", "{'quantized': true, 'delegates': [{'target': 'ethos-u55-128', 'node': 1}]}"},
    {"pte/vgf.pte", "{'delegates': [{'backend': 'VgfBackend', 'operators': {'CONV2D': 3}}]}"},
    {"pte/methods.pte", "{'subgraph_names': ['scale', 'scan'], 'operator_count': 3}"},
    {"pte/branch.pte", "{'operator_count': 4, 'operators': {'jump': null}}"},
    {"pte/external.pte", "{'has_external_weights': true}"},
    {"pte/external.ptd", "{'format': 'ptd', 'weight_count': 1}"},
    {"pte/bundled.bpte", "{'format': 'pte', 'bundled': true, 'operators': {'aten::mul': 1}}"},
    {"tosa/ethos_0.tosa", "{'format': 'tosa', 'version': '1.0.0', 'operators': {'CONV2D': 3}}"},
    {"vgf/net.vgf", "{'format': 'vgf', 'operators': {'CONV2D': 3}, 'inputs': [{'type': 'int8'}]}"},
    {"onnx/branch.onnx", "{'version': 'IR 8, opset 17', 'operators': {'If': 1, 'Sin': 1},"
                         " 'inputs': [{'name': 'image', 'shape': [1, 3, 32, 32]}]}"},
    {"etrecord/branch.etrecord", "{'operators': {'higher_order::cond': 1, 'aten::cos': 1}}"},
    {"etrecord/scale.etrecord", "{'operators': {'aten::clamp': 1}, 'inputs': [{'name': 'x'}]}"},
};

TEST_EACH(holds_what_was_exported, described)
{
    assert_json(graph_of(fixture(described[row].name)), described[row].expected);
}

TEST(a_ptes_edges_show_what_lies_between_its_regions)
{
    assert_json(model_nodes(graph_of(fixture("pte/ethos_split.pte")), 0),
                "[{'id': 'forward_0_0', 'from': [], 'reads_input': true, 'between_regions': null},"
                " {'from': [0], 'region': 0}, {'from': [1], 'between_regions': true},"
                " {'name': 'aten::topk', 'from': [2], 'between_regions': true},"
                " {'from': [3], 'between_regions': true}, {'from': [4], 'region': 1},"
                " {'from': [5], 'gives_output': true, 'between_regions': null}]");
}

static const char *const with_payloads[] = {"pte/xnnpack.pte", "pte/vgf.pte"};

TEST_EACH(the_nodes_in_a_payload_form_the_exported_chain, with_payloads)
{
    const json_t *regions = json_object_get(graph_of(fixture(with_payloads[row])), "delegates");
    const json_t *nodes = json_object_get(json_array_get(regions, 0), "nodes");
    size_t count = json_array_size(nodes);
    ck_assert_uint_ge(count, 5);
    assert_json(json_array_get(nodes, 0), "{'reads_input': true}");
    for (size_t i = 1; i < count; i++)
        assert_json(json_array_get(nodes, i), unit_printf("{'from': [%zu]}", i - 1));
    assert_json(json_array_get(nodes, count - 1), "{'gives_output': true, 'elements': 4096}");
}

TEST(an_etrecord_gives_regions_modules_and_lines)
{
    const json_t *graph = graph_of(fixture("etrecord/fallback.etrecord"));
    const json_t *scan = json_find(model_nodes(graph, 0), "name", "aten::cumsum");
    assert_json(graph, "{'delegates': [{'instruction': 0, 'operators': {'aten::relu': 1}},"
                       " {'instruction': 2}, {'instruction': 4}]}");
    assert_json(scan, "{'module': 'scan', 'source_text': 'return torch.cumsum(x, dim=3)',"
                      " 'between_regions': true, 'region': null, 'outputs': 'float32[1,8,32,32]'}");
    assert_contains(json_text(scan, "source"), "ci/export_fixtures.py:");
}

static const struct {
    const char *name;
    size_t offset;
    const char *bytes, *message;
} versions[] = {
    {"pte/xnnpack.pte", 6, "13", "unknown version 'ET13'"},
    {"pte/bundled.bpte", 6, "09", "unknown version 'BP09'"},
    {"vgf/net.vgf", 8, "\7", "unknown version 7."},
};

TEST_EACH(an_unknown_version_is_named, versions)
{
    struct span content = fixture(versions[row].name);
    memcpy((char *)content.data + versions[row].offset, versions[row].bytes,
           strlen(versions[row].bytes));
    struct error error = {0};
    ck_assert_ptr_null(model_read(content, &error));
    assert_contains(error.message, versions[row].message);
}

TEST(a_payload_of_an_unknown_version_hides_only_its_own_operators)
{
    struct span content = fixture("pte/xnnpack.pte");
    ((char *)memmem(content.data, content.length, "XN01", 4))[3] = '7';
    const json_t *graph = graph_of(content);
    assert_json(graph, "{'delegates': [{'backend': 'XnnpackBackend', 'operators': null}]}");
    assert_contains(json_text_at(json_object_get(graph, "warnings"), 0), "unknown version");
}

TEST(noise_is_no_model)
{
    struct random random = {3};
    for (int round = 0; round < 20000; round++) {
        uint64_t noise[8];
        for (size_t i = 0; i < COUNT_OF(noise); i++)
            noise[i] = random_next(&random);
        ck_assert(!model_recognise((struct span){(const char *)noise, sizeof noise}));
    }
}
