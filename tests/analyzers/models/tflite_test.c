#include "analyzers/models/model.h"
#include "base/file.h"
#include "base/random.h"
#include "tests/support/flat_writer.h"
#include "tests/support/unit.h"

/* The numbers are slots and codes of TensorFlow Lite's schema.fbs. */
#define CODES \
    "'1': [{'0': 3}, {'0': 127, '3': 128}, {'0': 32, '1': 'ethos-u'}, {'0': 127, '3': 9999}]"
#define TENSORS                                                                         \
    "'0': [{'0': [1, 8], '3': 'in', '7': [-1, 8]}, {'0': [4], '1': 9, '3': 'weights'}," \
    "      {'0': [1, 4], '1': 2, '3': 'out'}]"
#define SUBGRAPHS                                                                \
    "'2': [{" TENSORS ", '1': [0], '2': [2], '3': [{'1': [0, 1, -1], '2': [2]}," \
    "       {'0': 1, '1': [1, 1, 1, 1, 1, 1, 1, 1]}, {'0': 2}, {'0': 3}]}, {'3': [{'0': 1}]}]"
#define SIGNATURES "'7': [{'0': [{'0': 'image'}], '1': [{'0': 'scores', '1': 2}]}]"

static struct span model(const char *fields)
{
    return flat_write("TFL3", unit_json(unit_printf("{%s}", fields)));
}

static json_t *graph_of(struct span content)
{
    struct error error = {0};
    json_t *graph = unit_keep_json(model_read(content, &error));
    ck_assert_msg(graph, "%s", error.message);
    return graph;
}

static const char *refusal(struct span content)
{
    struct error error = {0};
    ck_assert_ptr_null(model_read(content, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return unit_printf("%s", error.message);
}

TEST(counts_old_wide_custom_and_unknown_operators)
{
    assert_json(graph_of(model(CODES ", " SUBGRAPHS)),
                "{'format': 'tflite', 'operator_count': 5, 'delegates': [{'backend': 'Ethos-U'}],"
                " 'operators': {'CONV_2D': 1, 'CUMSUM': 2, 'ethos-u': 1, 'BUILTIN_9999': 1}}");
}

TEST(describes_each_node)
{
    const json_t *graph = graph_of(model(CODES ", " SUBGRAPHS));
    assert_json(model_node(graph, 0, 0),
                "{'name': 'CONV_2D', 'output': 'out',"
                " 'inputs': 'float32[-1,8], int8[4]', 'outputs': 'int32[1,4]'}");
    assert_contains(json_text(model_node(graph, 0, 1), "inputs"), "int8[4] and 2 more");
    assert_json(model_node(graph, 1, 0), "{'name': 'CUMSUM', 'output': null}");
    ck_assert(!model_node(graph, 0, 4) && !model_node(graph, 2, 0) && !model_node(graph, 0, -1) &&
              !model_node(NULL, 0, 0));
}

TEST(inputs_go_by_the_signature_or_else_the_tensor)
{
    assert_json(graph_of(model(CODES ", " SUBGRAPHS)),
                "{'inputs': [{'name': 'in', 'type': 'float32', 'shape': [-1, 8]}],"
                " 'outputs': [{'name': 'out'}]}");
    assert_json(graph_of(model(CODES ", " SUBGRAPHS ", " SIGNATURES)),
                "{'inputs': [{'name': 'image', 'shape': [-1, 8]}],"
                " 'outputs': [{'name': 'scores', 'type': 'int32'}]}");
}

static const char *const damaged[] = {
    CODES,
    CODES ", '2': [{'3': [{'0': 4}]}]",
    CODES ", '2': [{" TENSORS ", '3': [{'1': [3]}]}]",
    CODES ", '2': [{" TENSORS ", '1': [-1]}]",
    CODES ", " SUBGRAPHS ", '7': [{'4': 2}]",
    CODES ", '2': [{'3': [{'0': 2, '9': 8.0, '10': 1e6}]}]",
};

TEST_EACH(refuses_a_reference_to_nothing, damaged)
{
    assert_contains(refusal(model(damaged[row])), "cut off or damaged");
}

TEST(refuses_a_model_cut_at_any_length)
{
    struct span whole = model(CODES ", " SUBGRAPHS ", " SIGNATURES);
    for (size_t length = 0; length < whole.length; length++)
        assert_contains(refusal(unit_exact_copy(whole.data, length)),
                        length < 8 ? "not a model" : "cut off or damaged");
}

TEST(a_changed_byte_gives_a_graph_or_a_message)
{
    struct span whole = model(CODES ", " SUBGRAPHS ", " SIGNATURES);
    struct random random = {5};
    for (int trial = 0; trial < 2000; trial++) {
        struct span copy = unit_exact_copy(whole.data, whole.length);
        size_t position = random_next(&random) % copy.length;
        ((char *)copy.data)[position] = (char)random_next(&random);
        struct error error = {0};
        json_t *graph = model_read(copy, &error);
        ck_assert(graph ? json_has(graph, "operator_count") : error.kind == ERROR_INPUT);
        json_decref(graph);
    }
}

TEST(a_git_lfs_pointer_says_how_to_get_the_model)
{
    unit_write("m.tflite", "version https://git-lfs.github.com/spec/v1\n");
    struct error error = {0};
    ck_assert_ptr_null(model_read_file("m.tflite", &error));
    assert_contains(error.message, "m.tflite: this is a Git LFS pointer");
}

TEST(a_file_is_known_by_its_content)
{
    struct span content = model(CODES ", " SUBGRAPHS);
    struct error error = {0};
    ck_assert(file_write("m.txt", content, &error));
    assert_json(unit_keep_json(model_read_file("m.txt", &error)),
                unit_printf("{'format': 'tflite', 'size_bytes': %zu}", content.length));
    ck_assert(!model_recognise(flat_write("NONE", unit_json("{}"))));
}

TEST(links_nodes_and_finds_what_splits_a_region)
{
    const json_t *graph =
        graph_of(model(CODES ", '2': [{'0': [{}, {}, {}, {}, {}], '1': [0], '2': [4], '3': ["
                             " {'0': 2, '1': [0], '2': [1]}, {'1': [1], '2': [2]},"
                             " {'0': 2, '1': [2, 1], '2': [3]}, {'1': [3], '2': [4]}]}]"));
    assert_json(model_nodes(graph, 0),
                "[{'region': 0, 'reads_input': true}, {'from': [0], 'between_regions': true},"
                " {'region': 1, 'from': [1, 0]}, {'between_regions': null, 'gives_output': true}]");
}

static const struct {
    int scratch, fast, planned;
} vela_areas[] = {{300, 300, 300}, {40, 300, 340}};

TEST_EACH(counts_velas_two_scratch_tensors_once_if_they_are_one_area, vela_areas)
{
    const char *fields =
        unit_printf(CODES ", '2': [{'3': [{'0': 2, '1': [0, 1, 2, 3]}],"
                          " '0': [{'0': [8]}, {'0': [64]}, {'0': [%d]}, {'0': [%d]}]}]",
                    vela_areas[row].scratch, vela_areas[row].fast);
    assert_json(graph_of(model(fields)),
                unit_printf("{'planned_memory_bytes': %d, 'delegates': [{'weight_bytes': 64}]}",
                            vela_areas[row].planned));
}

TEST(a_dispatch_region_names_its_chip_and_other_custom_operators_are_listed)
{
    assert_json(graph_of(model("'1': [{'0': 32, '1': 'DISPATCH_OP'}, {'0': 32, '1': 'Mine'}],"
                               " '2': [{'3': [{}, {'0': 1}]}], '4': [{'0': 'Maker'}],"
                               " '6': [{'0': 'LiteRtStamp'}]")),
                "{'placed': true, 'delegates': [{'backend': 'NPU dispatch', 'target': 'Maker'}],"
                " 'custom_operators': {'Mine': 1, 'DISPATCH_OP': null}}");
}

TEST(options_may_lie_outside_the_flatbuffer_and_weights_outside_the_file)
{
    assert_json(graph_of(model("'1': [{'0': 32, '1': 'edgetpu-custom-op'}], '9': [{'0': 1}],"
                               " '2': [{'3': [{'9': 8.0, '10': 24.0}]}]")),
                "{'delegates': [{'payload_bytes': 24}], 'has_external_weights': true}");
}

/* Each nameless subgraph is looked for among all the signatures. */
TEST(refuses_a_small_file_that_asks_for_endless_work)
{
    const char *many = unit_repeat("{}, ", 1000);
    assert_contains(refusal(model(unit_printf("'2': [%s{}], '7': [%s{}]", many, many))),
                    "more internal references than the limit for its size");
}

TEST(refuses_an_unknown_schema_version)
{
    assert_contains(refusal(model("'0': 4, " CODES ", " SUBGRAPHS)), "unknown schema version 4");
}
