#include "analyzers/models/flatbuffer.h"
#include "analyzers/models/model.h"
#include "analyzers/models/tflite_names.h"
#include "base/memory.h"

enum { MODEL_CODES = 1, MODEL_SUBGRAPHS = 2, MODEL_SIGNATURES = 7 };
enum { CODE_SMALL = 0, CODE_CUSTOM_NAME = 1, CODE_WIDE = 3, CUSTOM_OPERATOR = 32 };
enum { GRAPH_TENSORS = 0, GRAPH_INPUTS = 1, GRAPH_OUTPUTS = 2, GRAPH_OPERATORS = 3 };
enum { OPERATOR_CODE = 0, OPERATOR_INPUTS = 1, OPERATOR_OUTPUTS = 2 };
enum { TENSOR_SHAPE = 0, TENSOR_TYPE = 1, TENSOR_NAME = 3, TENSOR_SIGNATURE = 7 };
enum {
    SIGNATURE_INPUTS = 0,
    SIGNATURE_OUTPUTS = 1,
    SIGNATURE_SUBGRAPH = 4,
    ALIAS_NAME = 0,
    ALIAS_TENSOR = 1
};

enum { MOST_NODES = 200000, MOST_READS = 50000000, MOST_ENDS = 10000 };
enum { LISTED_TENSORS = 6, LISTED_DIMENSIONS = 16, LONGEST_NAME = 200 };

static bool recognise(struct span content)
{
    return content.length >= 8 && memcmp(content.data + 4, "TFL3", 4) == 0;
}

static json_t *short_name(struct span name)
{
    name.length = MIN(name.length, LONGEST_NAME);
    return json_printable(name);
}

static struct flat_vector shape_of(struct flat_table tensor)
{
    struct flat_vector shape = flat_vector(tensor, TENSOR_SIGNATURE);
    if (shape.count == 0)
        shape = flat_vector(tensor, TENSOR_SHAPE);
    shape.count = MIN(shape.count, LISTED_DIMENSIONS);
    return shape;
}

static void set_shapes(json_t *node, const char *key, struct flat_vector tensors,
                       struct flat_vector indexes)
{
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(indexes.count, LISTED_TENSORS); i++) {
        int32_t index = flat_int_at(indexes, i);
        if (index < 0)
            continue;
        struct flat_table tensor = flat_table_at(tensors, (size_t)index);
        struct flat_vector shape = shape_of(tensor);
        buffer_separate(&text, ", ");
        buffer_printf(&text, "%s[", tflite_type_name(flat_number(tensor, TENSOR_TYPE, 1)));
        for (size_t j = 0; j < shape.count; j++)
            buffer_printf(&text, "%s%d", j ? "," : "", flat_int_at(shape, j));
        buffer_add_char(&text, ']');
    }
    if (indexes.count > LISTED_TENSORS)
        buffer_printf(&text, " and %zu more", indexes.count - LISTED_TENSORS);
    json_set_text(node, key, buffer_text(&text));
    buffer_release(&text);
}

/* Old files have only the small code, and new ones cap it at 127. */
static json_t *operator_name(struct flat_table code)
{
    uint64_t small = flat_number(code, CODE_SMALL, 1), wide = flat_number(code, CODE_WIDE, 4),
             number = MAX(small, wide);
    if (number == CUSTOM_OPERATOR)
        return short_name(flat_string(code, CODE_CUSTOM_NAME));
    const char *name = tflite_operator_name(number);
    return name ? json_string(name) : json_sprintf("BUILTIN_%u", (unsigned)number);
}

static void count_operator(json_t *graph, const char *name)
{
    static const char *const compiled_for[][2] = {
        {"ethos-u", "Ethos-U"}, {"edgetpu-custom-op", "Edge TPU"}, {"DISPATCH_OP", "NPU dispatch"}};
    json_t *counts = json_member_object(graph, "operators");
    json_set_whole(counts, name, json_number(counts, name) + 1);
    json_set_whole(graph, "operator_count", json_number(graph, "operator_count") + 1);
    for (size_t i = 0; i < COUNT_OF(compiled_for); i++) {
        if (strcmp(name, compiled_for[i][0]) == 0)
            json_set_text(json_append_object(json_member_array(graph, "delegates")), "backend",
                          compiled_for[i][1]);
    }
}

static void read_subgraph(struct flat_table subgraph, struct flat_vector codes, json_t *graph)
{
    json_t *nodes = json_array();
    json_array_append_new(json_member_array(graph, "subgraphs"), nodes);
    struct flat_vector tensors = flat_vector(subgraph, GRAPH_TENSORS),
                       operators = flat_vector(subgraph, GRAPH_OPERATORS);
    for (size_t i = 0; i < operators.count && !codes.buffer->damaged &&
                       json_number(graph, "operator_count") <= MOST_NODES;
         i++) {
        struct flat_table operation = flat_table_at(operators, i);
        struct flat_vector outputs = flat_vector(operation, OPERATOR_OUTPUTS);
        json_t *node = json_append_object(nodes);
        json_object_set_new(
            node, "name",
            operator_name(flat_table_at(codes, flat_number(operation, OPERATOR_CODE, 4))));
        if (outputs.count > 0 && flat_int_at(outputs, 0) >= 0)
            json_object_set_new(
                node, "output",
                short_name(flat_string(flat_table_at(tensors, (size_t)flat_int_at(outputs, 0)),
                                       TENSOR_NAME)));
        set_shapes(node, "inputs", tensors, flat_vector(operation, OPERATOR_INPUTS));
        set_shapes(node, "outputs", tensors, outputs);
        count_operator(graph, json_text(node, "name"));
    }
}

static void add_end(json_t *ends, struct span name, struct flat_table tensor)
{
    json_t *end = json_append_object(ends), *sizes = json_member_array(end, "shape");
    json_object_set_new(end, "name", short_name(name));
    json_set_text(end, "type", tflite_type_name(flat_number(tensor, TENSOR_TYPE, 1)));
    struct flat_vector shape = shape_of(tensor);
    for (size_t i = 0; i < shape.count; i++)
        json_array_append_new(sizes, json_integer(flat_int_at(shape, i)));
}

/* The runtime knows inputs by the first signature's names, if there is a signature. */
static void read_ends(struct flat_table model, size_t signature_slot, size_t graph_slot,
                      json_t *ends)
{
    struct flat_vector signatures = flat_vector(model, MODEL_SIGNATURES);
    struct flat_table signature =
        signatures.count ? flat_table_at(signatures, 0) : (struct flat_table){model.buffer, 0};
    struct flat_table subgraph = flat_table_at(flat_vector(model, MODEL_SUBGRAPHS),
                                               flat_number(signature, SIGNATURE_SUBGRAPH, 4));
    struct flat_vector tensors = flat_vector(subgraph, GRAPH_TENSORS),
                       aliases = flat_vector(signature, signature_slot);
    for (size_t i = 0; i < MIN(aliases.count, MOST_ENDS); i++) {
        struct flat_table alias = flat_table_at(aliases, i);
        add_end(ends, flat_string(alias, ALIAS_NAME),
                flat_table_at(tensors, flat_number(alias, ALIAS_TENSOR, 4)));
    }
    struct flat_vector indexes = flat_vector(subgraph, graph_slot);
    for (size_t i = 0; aliases.count == 0 && i < MIN(indexes.count, MOST_ENDS); i++) {
        struct flat_table tensor = flat_table_at(tensors, (size_t)flat_int_at(indexes, i));
        add_end(ends, flat_string(tensor, TENSOR_NAME), tensor);
    }
}

static bool read_model(struct span content, json_t *graph, struct error *error)
{
    struct flatbuffer buffer = {.bytes = content, .reads_left = MOST_READS};
    struct flat_table model = flat_root(&buffer);
    json_set_whole(graph, "operator_count", 0);
    json_member_object(graph, "operators");
    json_member_array(graph, "delegates");
    read_ends(model, SIGNATURE_INPUTS, GRAPH_INPUTS, json_member_array(graph, "inputs"));
    read_ends(model, SIGNATURE_OUTPUTS, GRAPH_OUTPUTS, json_member_array(graph, "outputs"));

    struct flat_vector subgraphs = flat_vector(model, MODEL_SUBGRAPHS);
    for (size_t i = 0; i < MIN(subgraphs.count, MOST_NODES) && !buffer.damaged; i++)
        read_subgraph(flat_table_at(subgraphs, i), flat_vector(model, MODEL_CODES), graph);
    if (json_number(graph, "operator_count") > MOST_NODES || subgraphs.count > MOST_NODES)
        return fail_input(
            error, "the model has more than the limit of %d operators; check that it is whole",
            MOST_NODES);
    return !buffer.damaged ||
           fail_input(error, "the .tflite file is cut off or damaged; copy or export it again");
}

const struct model_format tflite_format = {
    .name = "tflite", .recognise = recognise, .read = read_model};
