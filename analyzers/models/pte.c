/* ExecuTorch's programs: plain, bundled with test data, and the file of their external weights. */
#include "analyzers/models/payloads.h"

enum { HEADER_MARK = 8, HEADER_PROGRAM_SIZE = 16, HEADER_SEGMENT_BASE = 24 };
enum { PROGRAM_METHODS = 1, PROGRAM_INLINE_PAYLOADS = 3, PROGRAM_SEGMENTS = 4 };
enum { SEGMENT_OFFSET, SEGMENT_SIZE };
enum { METHOD_NAME, METHOD_VALUES = 2, METHOD_INPUTS, METHOD_OUTPUTS, METHOD_CHAINS };
enum { METHOD_OPERATORS = 6, METHOD_DELEGATES, METHOD_ARENAS };
enum { CHAIN_INSTRUCTIONS = 2, UNION_TAG = 0, UNION_BODY = 1, CALL_TARGET = 0, CALL_ARGUMENTS = 1 };
enum { KERNEL_CALL = 1, DELEGATE_CALL, MOVE_CALL };
enum { DELEGATE_BACKEND, DELEGATE_PAYLOAD, DELEGATE_SPECS };
enum { PAYLOAD_IS_SEGMENT, PAYLOAD_INDEX };
enum { SPEC_KEY, SPEC_VALUE };
enum { VALUE_INT = 2, VALUE_BOOL, VALUE_DOUBLE, VALUE_TENSOR, VALUE_STRING };
enum { VALUE_TENSORS = 10, VALUE_OPTIONAL_TENSORS };
enum { TENSOR_TYPE = 0, TENSOR_SIZES = 2, TENSOR_DATA = 5, TENSOR_EXTRA = 9 };
enum { EXTRA_NAME = 1, EXTRA_IS_EXTERNAL = 2 };
enum { BUNDLE_SUITES = 1, BUNDLE_PROGRAM, SUITE_CASES = 1, CASE_SIDES = 2 };
enum { BUNDLED_TENSOR = 1, BUNDLED_DATA = 2 };
enum { WEIGHTS_SEGMENT_BASE = 32, WEIGHTS_SEGMENTS = 1, WEIGHTS_ENTRIES = 2 };

static const char
    *const types[] = {"uint8",    "int8",    "int16",       "int32",         "int64",  "float16",
                      "float32",  "float64", [11] = "bool", "int8",          "uint8",  "int32",
                      "bfloat16", "uint4",   "uint2",       [22] = "bits16", "float8", "float8",
                      "float8",   "float8",  "uint16",      "uint32",        "uint64"};

static const struct {
    const char *backend;
    void (*read)(struct graph *graph, struct span payload, json_t *region);
} payload_readers[] = {{"XnnpackBackend", xnnpack_read_payload},
                       {"EthosUBackend", vela_read_payload},
                       {"ArmBackend", vela_read_payload},
                       {"VgfBackend", vgf_read_payload}};

struct program {
    struct graph *graph;
    struct flat_table root;
    uint64_t segment_base;
};

struct method {
    const struct program *program;
    struct flat_table table;
    struct flat_vector values;
    struct node_list list;
    double scratch_bytes;
};

static struct span segment_at(struct flat_vector segments, uint64_t base, size_t index)
{
    struct flat_table segment = flat_table_at(segments, index);
    uint64_t offset = flat_number(segment, SEGMENT_OFFSET, 8),
             size = flat_number(segment, SEGMENT_SIZE, 8);
    segments.buffer->damaged |= offset > UINT64_MAX - base;
    /* An empty segment may be placed after padding that was never written. */
    return size ? flat_range(segments.buffer, base + offset, size) : span_of("");
}

static void check_segments(struct flat_vector segments, uint64_t base)
{
    for (size_t i = 0; i < segments.count && !segments.buffer->damaged; i++)
        segment_at(segments, base, i);
}

static struct tensor tensor_from(struct flat_table value, size_t index)
{
    static const char *const scalars[] = {[VALUE_INT] = "int64",
                                          [VALUE_BOOL] = "bool",
                                          [VALUE_DOUBLE] = "float64",
                                          [VALUE_STRING] = "string"};
    uint64_t tag = flat_number(value, UNION_TAG, 1);
    if (tag != VALUE_TENSOR)
        return (struct tensor){.key = index, .type = NAME_AMONG(scalars, tag)};
    struct flat_table body = flat_table(value, UNION_BODY);
    uint64_t code = flat_number(body, TENSOR_TYPE, 1);
    const char *type = NAME_AMONG(types, code);
    struct tensor tensor = {.key = index,
                            .name = flat_string(flat_table(body, TENSOR_EXTRA), EXTRA_NAME),
                            .type = type ? type : "unknown"};
    tensor_add_sizes(&tensor, flat_vector(body, TENSOR_SIZES));
    return tensor;
}

/* No file says which arguments are outputs: they are those that nothing has given a value yet. */
static void link_tensor(struct method *method, size_t index, bool as_output)
{
    struct flat_table value = flat_table_at(method->values, index),
                      body = flat_table(value, UNION_BODY);
    if (flat_number(value, UNION_TAG, 1) != VALUE_TENSOR)
        return;
    bool is_external = flat_number(flat_table(body, TENSOR_EXTRA), EXTRA_IS_EXTERNAL, 1) == 1;
    if (is_external)
        json_set_flag(method->list.graph->root, "has_external_weights", true);
    bool has_value = is_external || flat_number(body, TENSOR_DATA, 4) > 0 ||
                     node_list_has_written(&method->list, index);
    if (has_value == as_output)
        return;
    struct tensor tensor = tensor_from(value, index);
    (as_output ? node_write : node_read)(&method->list, &tensor);
}

static void link_arguments(struct method *method, struct flat_vector arguments, bool as_outputs)
{
    struct graph *graph = method->list.graph;
    for (size_t i = 0; i < arguments.count && graph_is_sound(graph); i++) {
        size_t index = (size_t)flat_int_at(arguments, i);
        struct flat_table value = flat_table_at(method->values, index);
        uint64_t tag = flat_number(value, UNION_TAG, 1);
        if (tag != VALUE_TENSORS && tag != VALUE_OPTIONAL_TENSORS) {
            link_tensor(method, index, as_outputs);
            continue;
        }
        struct flat_vector items = flat_vector(flat_table(value, UNION_BODY), 0);
        for (size_t j = 0; j < items.count && graph_is_sound(graph); j++) {
            if (flat_int_at(items, j) >= 0)
                link_tensor(method, (size_t)flat_int_at(items, j), as_outputs);
        }
    }
}

/* Old files name the NPU only among the compiler's flags. */
static void read_specs(struct flat_vector specs, json_t *region)
{
    for (size_t i = 0; i < specs.count && !specs.buffer->damaged; i++) {
        struct span key = flat_string(flat_table_at(specs, i), SPEC_KEY),
                    value = flat_string(flat_table_at(specs, i), SPEC_VALUE), target;
        value.length = MIN(value.length, KIB);
        if (span_is(key, "compile_flags") && span_contains(value, "--memory-mode=") &&
            !span_contains(value, "Dedicated_Sram") && json_has(region, "scratch_bytes"))
            json_object_set(region, "staging_bytes", json_object_get(region, "scratch_bytes"));
        bool names_it =
            span_is(key, "target") ||
            (span_is(key, "compile_flags") && span_take_through(&value, "--accelerator-config="));
        if (names_it && span_take_word(&value, &target))
            graph_set_name(region, "target", target);
    }
}

static struct span payload_of(const struct program *program, struct flat_table delegate)
{
    struct flat_table place = flat_table(delegate, DELEGATE_PAYLOAD);
    size_t index = flat_number(place, PAYLOAD_INDEX, 4);
    if (flat_number(place, PAYLOAD_IS_SEGMENT, 1))
        return segment_at(flat_vector(program->root, PROGRAM_SEGMENTS), program->segment_base,
                          index);
    return flat_string(flat_table_at(flat_vector(program->root, PROGRAM_INLINE_PAYLOADS), index),
                       0);
}

static void begin_delegate_call(struct method *method, struct flat_table delegate)
{
    struct span backend = flat_string(delegate, DELEGATE_BACKEND),
                payload = payload_of(method->program, delegate);
    node_begin(&method->list, backend);
    json_t *region = node_add_region(&method->list, backend);
    json_set_whole(region, "payload_bytes", (double)payload.length);
    for (size_t i = 0; i < COUNT_OF(payload_readers); i++) {
        if (span_is(backend, payload_readers[i].backend))
            payload_readers[i].read(method->list.graph, payload, region);
    }
    read_specs(flat_vector(delegate, DELEGATE_SPECS), region);
    method->scratch_bytes = MAX(method->scratch_bytes, json_number(region, "scratch_bytes"));
}

static json_t *read_instruction(struct method *method, struct flat_table instruction)
{
    static const char *const controls[] = {[MOVE_CALL] = "move", "jump", "free"};
    struct flat_table call = flat_table(instruction, UNION_BODY);
    uint64_t tag = flat_number(instruction, UNION_TAG, 1);
    size_t target = flat_number(call, CALL_TARGET, 4);
    if (tag == KERNEL_CALL)
        node_begin(
            &method->list,
            flat_string(flat_table_at(flat_vector(method->table, METHOD_OPERATORS), target), 0));
    else if (tag == DELEGATE_CALL)
        begin_delegate_call(method,
                            flat_table_at(flat_vector(method->table, METHOD_DELEGATES), target));
    else
        json_set_flag(
            node_begin_numbered(&method->list, NAME_AMONG(controls, tag), "instruction_", tag),
            "is_control", true);

    if (tag == KERNEL_CALL || tag == DELEGATE_CALL) {
        link_arguments(method, flat_vector(call, CALL_ARGUMENTS), false);
        link_arguments(method, flat_vector(call, CALL_ARGUMENTS), true);
    } else if (tag == MOVE_CALL) {
        node_read(&method->list, &(struct tensor){.key = target});
        node_write(&method->list, &(struct tensor){.key = flat_number(call, 1, 4)});
    }
    node_end(&method->list);
    return method->list.node;
}

static void read_ends(struct method *method, size_t slot, tensor_linker *add)
{
    struct flat_vector indexes = flat_vector(method->table, slot);
    for (size_t i = 0; i < indexes.count && graph_is_sound(method->list.graph); i++) {
        size_t index = (size_t)flat_int_at(indexes, i);
        struct tensor tensor = tensor_from(flat_table_at(method->values, index), index);
        add(&method->list, &tensor);
    }
}

static void add_memory(const struct method *method)
{
    struct flat_vector arenas = flat_long_vector(method->table, METHOD_ARENAS);
    json_t *root = method->list.graph->root;
    double bytes = 0;
    /* The first entry is a placeholder. */
    for (size_t i = 1; i < arenas.count && !arenas.buffer->damaged; i++)
        bytes += (double)MAX(flat_long_at(arenas, i), 0);
    graph_count(root, "planned_memory_bytes", bytes);
    if (method->scratch_bytes > json_number(root, "scratch_bytes"))
        json_set_whole(root, "scratch_bytes", method->scratch_bytes);
}

static void read_method(const struct program *program, struct flat_table table, bool is_main)
{
    struct graph *graph = program->graph;
    struct method method = {program, table, flat_vector(table, METHOD_VALUES), {0}, 0};
    node_list_init_subgraph(&method.list, graph, flat_string(table, METHOD_NAME));
    const char *name =
        json_text_at(json_object_get(graph->root, "subgraph_names"), method.list.subgraph);
    method.list.is_main = is_main;
    read_ends(&method, METHOD_INPUTS, node_list_add_input);
    struct flat_vector chains = flat_vector(table, METHOD_CHAINS);
    for (size_t chain = 0; chain < chains.count && graph_is_sound(graph); chain++) {
        struct flat_vector instructions =
            flat_vector(flat_table_at(chains, chain), CHAIN_INSTRUCTIONS);
        for (size_t i = 0; i < instructions.count && graph_is_sound(graph); i++)
            json_set_format(read_instruction(&method, flat_table_at(instructions, i)), "id",
                            "%s_%zu_%zu", name, chain, i);
    }
    read_ends(&method, METHOD_OUTPUTS, node_list_add_output);
    add_memory(&method);
    node_list_release(&method.list);
}

/* `forward`, or else the first that takes an input: many only give a constant. */
static size_t main_method(struct flat_vector methods)
{
    size_t chosen = 0;
    for (size_t i = methods.count; i-- > 0 && !methods.buffer->damaged;) {
        struct flat_table method = flat_table_at(methods, i);
        if (span_is(flat_string(method, METHOD_NAME), "forward"))
            return i;
        if (flat_vector(method, METHOD_INPUTS).count > 0)
            chosen = i;
    }
    return chosen;
}

static bool check_identifier(struct graph *graph, struct span content, const char *known)
{
    graph->file.damaged |= content.length < 8;
    return graph_is_sound(graph) &&
           (flat_has_identifier(content, known) ||
            fail_input(&graph->error,
                       "this ExecuTorch file has the unknown version '%.4s', and perfgate reads "
                       "%s; upgrade perfgate, or export the model again",
                       content.data + 4, known));
}

static void read_program(struct graph *graph)
{
    struct flatbuffer *file = &graph->file;
    if (!check_identifier(graph, file->bytes, "ET12"))
        return;
    struct program program = {.graph = graph, .root = flat_root(file)};
    if (span_is(flat_range(file, HEADER_MARK, 4), "eh00")) {
        flat_range(file, 0, flat_raw_number(file, HEADER_PROGRAM_SIZE, 8));
        program.segment_base = flat_raw_number(file, HEADER_SEGMENT_BASE, 8);
    }
    check_segments(flat_vector(program.root, PROGRAM_SEGMENTS), program.segment_base);
    json_set_flag(graph->root, "placed", true);
    struct flat_vector methods = flat_vector(program.root, PROGRAM_METHODS);
    file->damaged |= methods.count == 0;
    size_t chosen = main_method(methods);
    for (size_t i = 0; i < methods.count && graph_is_sound(graph); i++)
        read_method(&program, flat_table_at(methods, i), i == chosen);
}

/* The test data follows the program, so only its bounds show that a bundle is cut off. */
static void check_test_cases(struct flat_vector cases)
{
    for (size_t i = 0; i < cases.count * CASE_SIDES && !cases.buffer->damaged; i++) {
        struct flat_vector values =
            flat_vector(flat_table_at(cases, i / CASE_SIDES), i % CASE_SIDES);
        for (size_t j = 0; j < values.count && !cases.buffer->damaged; j++) {
            struct flat_table value = flat_table_at(values, j);
            if (flat_number(value, UNION_TAG, 1) == BUNDLED_TENSOR)
                flat_string(flat_table(value, UNION_BODY), BUNDLED_DATA);
        }
    }
}

static void read_bundle(struct graph *graph)
{
    if (!check_identifier(graph, graph->file.bytes, "BP08"))
        return;
    struct flat_vector suites = flat_vector(flat_root(&graph->file), BUNDLE_SUITES);
    for (size_t i = 0; i < suites.count && graph_is_sound(graph); i++)
        check_test_cases(flat_vector(flat_table_at(suites, i), SUITE_CASES));
    graph->file.bytes = flat_string(flat_root(&graph->file), BUNDLE_PROGRAM);
    json_set_flag(graph->root, "bundled", true);
    read_program(graph);
}

static void read_weights(struct graph *graph)
{
    struct flatbuffer *file = &graph->file;
    if (!check_identifier(graph, file->bytes, "FT01"))
        return;
    struct flat_table root = flat_root(file);
    check_segments(flat_vector(root, WEIGHTS_SEGMENTS),
                   flat_raw_number(file, WEIGHTS_SEGMENT_BASE, 8));
    json_set_whole(graph->root, "weight_count", (double)flat_vector(root, WEIGHTS_ENTRIES).count);
    graph_warn(
        graph,
        "this file holds only weights; the graph is in the .pte file that was saved with it");
}

const struct model_format pte_format = {.name = "pte",
                                        .extension = ".pte",
                                        .noun = ".pte file",
                                        .identifier = "ET",
                                        .read = read_program};
const struct model_format bundled_pte_format = {.name = "pte",
                                                .extension = ".bpte",
                                                .noun = "bundled program",
                                                .identifier = "BP",
                                                .read = read_bundle};
const struct model_format ptd_format = {.name = "ptd",
                                        .extension = ".ptd",
                                        .noun = ".ptd file",
                                        .identifier = "FT",
                                        .read = read_weights};
