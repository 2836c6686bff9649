/* ONNX, through the zero-copy cursor, since protobuf-c would copy every weight. */
#include "formats/onnx.h"
#include "analyzers/models/graph.h"
#include "base/wire.h"

#include <stdlib.h>

enum { MOST_TENSORS = 400000 };

static const char *const types[] = {
    NULL,       "float32", "uint8",   "int8",    "uint16", "int16",  "int32",     "int64",
    "string",   "bool",    "float16", "float64", "uint32", "uint64", "complex64", "complex128",
    "bfloat16", "float8",  "float8",  "float8",  "float8", "uint4",  "int4",      "float4",
    "float8",   "uint2",   "int2",    "float6",  "float6"};

struct declared {
    struct tensor tensor;
    bool is_weight;
    json_t *input; /* borrowed; where it is one of the model's inputs */
};

struct reader {
    struct graph *graph;
    /* Of all graphs so far, since a branch may use the tensors around it. */
    VECTOR(struct declared) tensors;
    struct map positions;
};

/* The version comes first, and only the producer's few words may lie between it and the graph. */
static bool recognise(struct span content)
{
    enum { HIGHEST_PLAUSIBLE_IR = 40, MODEL_VERSION = 5 };
    struct wire wire = wire_over(content);
    struct wire_field field;
    if (!wire_next(&wire, &field) || field.number != MODEL_IR_VERSION ||
        field.type != WIRE_VARINT || field.value == 0 || field.value > HIGHEST_PLAUSIBLE_IR)
        return false;
    for (uint32_t last = MODEL_IR_VERSION; wire.at < wire.end; last = field.number) {
        if (*wire.at == (MODEL_GRAPH << 3 | WIRE_BYTES))
            return true;
        if (!wire_next(&wire, &field) || field.number > MODEL_OPSETS ||
            (field.number <= last && field.number != MODEL_OPSETS) ||
            field.type != (field.number == MODEL_VERSION ? WIRE_VARINT : WIRE_BYTES))
            return false;
    }
    return false;
}

static bool next_field(struct reader *reader, struct wire *wire, struct wire_field *field)
{
    bool found = graph_is_sound(reader->graph) && wire_next(wire, field);
    reader->graph->file.damaged |= wire->damaged;
    return found;
}

static bool next_numbered(struct reader *reader, struct wire *wire, uint32_t number,
                          struct wire_field *field)
{
    bool found = graph_is_sound(reader->graph) && wire_next_numbered(wire, number, field);
    reader->graph->file.damaged |= wire->damaged;
    return found;
}

/* Its number is 0 if it is absent. */
static struct wire_field field_of(struct reader *reader, struct span message, uint32_t number)
{
    struct wire wire = wire_over(message);
    struct wire_field field;
    return next_numbered(reader, &wire, number, &field) ? field : (struct wire_field){0};
}

static struct declared *declared_as(const struct reader *reader, struct span name)
{
    uint32_t position = map_get(&reader->positions, tensor_key_of(name));
    return position < reader->tensors.count ? &reader->tensors.items[position] : NULL;
}

static void declare(struct reader *reader, struct tensor tensor, bool is_weight)
{
    const struct declared *known = declared_as(reader, tensor.name);
    if (known && known->is_weight)
        return;
    if (reader->tensors.count == MOST_TENSORS)
        fail_input(
            &reader->graph->error,
            "the model has more than the limit of %d tensors; check that the file is not damaged",
            MOST_TENSORS);
    tensor.key = tensor_key_of(tensor.name);
    map_put(&reader->positions, tensor.key, (uint32_t)reader->tensors.count);
    *vector_push(&reader->tensors) = (struct declared){tensor, is_weight, NULL};
}

static void declare_weight(struct reader *reader, struct span message)
{
    struct tensor tensor = {0};
    struct wire wire = wire_over(message);
    for (struct wire_field field; next_field(reader, &wire, &field);) {
        if (field.number == WEIGHT_SIZES && field.type == WIRE_VARINT) {
            tensor_add_size(&tensor, (int64_t)field.value);
        } else if (field.number == WEIGHT_SIZES) {
            struct wire packed = wire_over(field.bytes);
            for (uint64_t size; wire_take_varint(&packed, &size);)
                tensor_add_size(&tensor, (int64_t)size);
        } else if (field.number == WEIGHT_TYPE) {
            tensor.type = NAME_AMONG(types, field.value);
        } else if (field.number == WEIGHT_NAME) {
            tensor.name = field.bytes;
        }
    }
    declare(reader, tensor, true);
}

static struct tensor value_from(struct reader *reader, struct span message)
{
    struct span type =
        field_of(reader, field_of(reader, message, VALUE_TYPE).bytes, TYPE_TENSOR).bytes;
    uint64_t element = field_of(reader, type, TENSOR_ELEMENT).value;
    struct tensor tensor = {.name = field_of(reader, message, VALUE_NAME).bytes,
                            .type = NAME_AMONG(types, element)};
    tensor.key = tensor_key_of(tensor.name);
    struct wire shape = wire_over(field_of(reader, type, TENSOR_SHAPE).bytes);
    for (struct wire_field dimension;
         next_numbered(reader, &shape, SHAPE_DIMENSIONS, &dimension);) {
        struct wire_field size = field_of(reader, dimension.bytes, DIMENSION_SIZE);
        tensor_add_size(&tensor, size.number ? (int64_t)size.value : -1);
    }
    return tensor;
}

static void name_dimensions(struct reader *reader, struct span message, json_t *input)
{
    enum { DIMENSION_NAME = 2 };
    struct span type =
        field_of(reader, field_of(reader, message, VALUE_TYPE).bytes, TYPE_TENSOR).bytes;
    struct wire shape = wire_over(field_of(reader, type, TENSOR_SHAPE).bytes);
    json_t *names = json_array();
    struct wire_field dimension;
    while (json_array_size(names) < LISTED_DIMENSIONS &&
           next_numbered(reader, &shape, SHAPE_DIMENSIONS, &dimension)) {
        struct span name = field_of(reader, dimension.bytes, DIMENSION_NAME).bytes;
        json_array_append_new(names, json_printable(name.length <= KIB ? name : span_of("")));
        if (name.length > 0)
            json_object_set(input, "dimensions", names);
    }
    json_decref(names);
}

/* A Gather along the first axis of a weight, by one of the model's inputs, is an embedding. */
static void note_table(struct reader *reader, struct span node)
{
    enum { ATTRIBUTE_INTEGER = 3 };
    struct wire wire = wire_over(node);
    struct wire_field first, second;
    if (!next_numbered(reader, &wire, NODE_INPUTS, &first) ||
        !next_numbered(reader, &wire, NODE_INPUTS, &second) ||
        field_of(reader, field_of(reader, node, NODE_ATTRIBUTES).bytes, ATTRIBUTE_INTEGER).value)
        return;
    const struct declared *table = declared_as(reader, first.bytes),
                          *rows = declared_as(reader, second.bytes);
    if (table && table->is_weight && table->tensor.rank > 0 && rows && rows->input)
        json_set_whole(rows->input, "table_rows",
                       MIN((double)table->tensor.sizes[0],
                           json_number_or(rows->input, "table_rows", INT32_MAX)));
}

static void link_tensors(struct reader *reader, struct node_list *list, struct span node,
                         uint32_t number)
{
    struct wire wire = wire_over(node);
    for (struct wire_field name; next_numbered(reader, &wire, number, &name);) {
        if (name.bytes.length == 0)
            continue;
        const struct declared *known = declared_as(reader, name.bytes);
        struct tensor bare = {.key = tensor_key_of(name.bytes), .name = name.bytes};
        (number == NODE_INPUTS ? node_read : node_write)(list, known ? &known->tensor : &bare);
    }
}

static void read_graph(struct reader *reader, struct span message, size_t depth);

static void read_branches(struct reader *reader, struct span node, size_t depth)
{
    struct wire attributes = wire_over(node);
    for (struct wire_field attribute;
         next_numbered(reader, &attributes, NODE_ATTRIBUTES, &attribute);) {
        struct wire wire = wire_over(attribute.bytes);
        for (struct wire_field field; next_field(reader, &wire, &field);) {
            if (field.number == ATTRIBUTE_GRAPH || field.number == ATTRIBUTE_GRAPHS)
                read_graph(reader, field.bytes, depth + 1);
        }
    }
}

static void read_node(struct reader *reader, struct node_list *list, struct span message)
{
    json_t *node = node_begin(list, field_of(reader, message, NODE_TYPE).bytes);
    graph_set_name(node, "label", field_of(reader, message, NODE_NAME).bytes);
    struct span domain = field_of(reader, message, NODE_DOMAIN).bytes;
    if (domain.length > 0 && !span_starts_with(domain, "ai.onnx"))
        graph_count(json_member_object(list->owner, "custom_operators"), json_text(node, "name"),
                    1);
    if (json_text_is(node, "name", "Gather"))
        note_table(reader, message);
    link_tensors(reader, list, message, NODE_INPUTS);
    link_tensors(reader, list, message, NODE_OUTPUTS);
    node_end(list);
}

/* The fields that the nodes need come after them, with the weights in between. */
struct graph_fields {
    struct span name;
    VECTOR(struct span) nodes, inputs, outputs;
};

static void gather_fields(struct reader *reader, struct span message, struct graph_fields *fields)
{
    struct wire wire = wire_over(message);
    for (struct wire_field field; next_field(reader, &wire, &field);) {
        if (field.bytes.length > 4 * KIB)
            graph_touch(reader->graph);
        if (field.number == GRAPH_NAME)
            fields->name = field.bytes;
        else if (field.number == GRAPH_WEIGHTS)
            declare_weight(reader, field.bytes);
        else if (field.number == GRAPH_NODES && fields->nodes.count <= MOST_NODES)
            *vector_push(&fields->nodes) = field.bytes;
        else if (field.number >= GRAPH_INPUTS && field.number <= GRAPH_VALUES)
            declare(reader, value_from(reader, field.bytes), false);
        if (field.number == GRAPH_INPUTS && fields->inputs.count < MOST_NODES)
            *vector_push(&fields->inputs) = field.bytes;
        else if (field.number == GRAPH_OUTPUTS && fields->outputs.count < MOST_NODES)
            *vector_push(&fields->outputs) = field.bytes;
    }
}

static void read_graph(struct reader *reader, struct span message, size_t depth)
{
    struct graph *graph = reader->graph;
    if (!graph_may_nest(graph, depth))
        return;
    struct graph_fields fields = {0};
    struct node_list list;
    gather_fields(reader, message, &fields);
    node_list_init_subgraph(&list, graph, fields.name);
    list.is_main = depth == 0;
    for (size_t i = 0; i < fields.inputs.count; i++) {
        struct tensor input = value_from(reader, fields.inputs.items[i]);
        struct declared *known = declared_as(reader, input.name);
        /* Old files list every weight among the inputs. */
        if (known && known->is_weight)
            continue;
        const json_t *ends = json_object_get(graph->root, "inputs");
        size_t position = json_array_size(ends);
        node_list_add_input(&list, &input);
        if (known && json_array_size(ends) > position) {
            known->input = json_array_get(ends, position);
            name_dimensions(reader, fields.inputs.items[i], known->input);
        }
    }
    for (size_t i = 0; i < fields.nodes.count && graph_is_sound(graph); i++) {
        read_node(reader, &list, fields.nodes.items[i]);
        read_branches(reader, fields.nodes.items[i], depth);
    }
    for (size_t i = 0; i < fields.outputs.count; i++) {
        struct tensor output = value_from(reader, fields.outputs.items[i]);
        node_list_add_output(&list, &output);
    }
    node_list_release(&list);
    free(fields.nodes.items);
    free(fields.inputs.items);
    free(fields.outputs.items);
}

static void read_model(struct graph *graph)
{
    struct reader reader = {.graph = graph};
    struct span content = graph->file.bytes;
    unsigned long long ir_version = field_of(&reader, content, MODEL_IR_VERSION).value;
    json_set_format(graph->root, "version", "IR %llu", ir_version);
    struct wire wire = wire_over(content);
    bool has_opset = false;
    for (struct wire_field opset; next_numbered(&reader, &wire, MODEL_OPSETS, &opset);) {
        has_opset = true;
        struct span domain = field_of(&reader, opset.bytes, OPSET_DOMAIN).bytes;
        if (domain.length == 0 || span_is(domain, "ai.onnx"))
            json_set_format(
                graph->root, "version", "IR %llu, opset %llu", ir_version,
                (unsigned long long)field_of(&reader, opset.bytes, OPSET_VERSION).value);
    }
    /* They follow the graph, so a file without them was cut off just there. */
    graph->file.damaged |= !has_opset && ir_version >= FIRST_IR_WITH_OPSETS;
    if (!has_opset)
        graph_warn(graph,
                   "the model names no operator set (opset), so ONNX Runtime will not load it");
    read_graph(&reader, field_of(&reader, content, MODEL_GRAPH).bytes, 0);
    free(reader.tensors.items);
    map_release(&reader.positions);
}

const struct model_format onnx_format = {.name = "onnx",
                                         .extension = ".onnx",
                                         .noun = "ONNX file",
                                         .recognise = recognise,
                                         .read = read_model};
