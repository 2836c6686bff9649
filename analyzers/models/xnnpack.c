/* The graph that ExecuTorch's XNNPACK backend keeps in its payload. */
#include "analyzers/models/payloads.h"

enum { HEADER_GRAPH_OFFSET = 10, HEADER_GRAPH_SIZE = 14 };
enum { GRAPH_NODES = 1, GRAPH_VALUES = 2, GRAPH_INPUTS = 4, GRAPH_OUTPUTS = 5 };
enum { UNION_TAG, UNION_BODY, QUANTIZED_VALUE = 2 };
enum { TENSOR_TYPE = 0, TENSOR_SIZES = 2, TENSOR_ID = 6, NO_TENSOR = -1 };

/* The slots of a node's table that hold tensors' ids, as masks. */
#define SLOT(number) (1U << (number))
#define SLOTS(first, last) (SLOT((last) + 1) - SLOT(first))
#define UNARY SLOT(0), SLOT(1)
#define BINARY SLOTS(0, 1), SLOT(2)
#define CONVOLUTION SLOTS(15, 17), SLOT(18)

static const struct kind {
    const char *name;
    uint32_t inputs, outputs;
} kinds[] = {
    {0},
    {"Add", BINARY},
    {"FullyConnected", SLOTS(0, 2), SLOT(3)},
    {"Softmax", UNARY},
    {"Sigmoid", UNARY},
    {"StaticTranspose", SLOT(2), SLOT(3)},
    {"Clamp", UNARY},
    {"Conv2d", CONVOLUTION},
    {"Div", BINARY},
    {"StaticResizeBilinear2D", SLOT(2), SLOT(3)},
    {"StaticConstantPad", SLOT(3), SLOT(4)},
    {"AvgPooling2d", SLOT(10), SLOT(11)},
    {"Minimum", BINARY},
    {"DepthwiseConv2d", CONVOLUTION},
    {"MaxPooling2d", SLOT(10), SLOT(11)},
    {"Multiply", BINARY},
    {"Subtract", BINARY},
    {"Floor", UNARY},
    {"Convert", UNARY},
    {"GlobalAvgPooling2d", UNARY},
    {"StaticReshape", SLOT(2), SLOT(3)},
    {"ArgMaxPooling2d", SLOT(6), SLOTS(7, 8)},
    {"SquareRoot", UNARY},
    {"Ceiling", UNARY},
    {"Hardswish", UNARY},
    {"LeakyReLU", SLOT(1), SLOT(2)},
    {"Maximum", BINARY},
    {"Negate", UNARY},
    {"Square", UNARY},
    {"ELU", SLOT(1), SLOT(2)},
    {"Abs", UNARY},
    {"PReLU", BINARY},
    {"Concatenate2", SLOTS(1, 2), SLOT(5)},
    {"Concatenate3", SLOTS(1, 3), SLOT(5)},
    {"Concatenate4", SLOTS(1, 4), SLOT(5)},
    {"StaticSlice", SLOT(3), SLOT(4)},
    {"ScaledDotProductAttention", SLOTS(0, 4), SLOT(5)},
    {"BatchMatrixMultiply", BINARY},
    {"Concatenate5", SLOTS(1, 4) | SLOT(7), SLOT(5)},
    {"ConvTranspose2d", CONVOLUTION},
    {"ReciprocalSquareRoot", UNARY},
    {"Log", UNARY},
    {"Gelu", UNARY},
    {"Tanh", UNARY},
    {"Exp", UNARY},
    {"Sin", UNARY},
    {"Copy", UNARY},
    {"Cos", UNARY},
    {"ApproxGelu", UNARY},
};

static const char *const types[] = {NULL,    "float32", "float16", "int8",    "uint8",
                                    "int32", "int8",    "int32",   "int4",    "int8",
                                    "int4",  "int8",    "int32",   "float32", "bfloat16"};

struct reader {
    struct node_list list;
    struct flat_vector values;
    struct map positions; /* in `values`, by id */
};

static struct flat_table tensor_table_at(struct flat_vector values, size_t index)
{
    struct flat_table value = flat_table_at(values, index), body = flat_table(value, UNION_BODY);
    return flat_number(value, UNION_TAG, 1) == QUANTIZED_VALUE ? flat_table(body, 0) : body;
}

static void link_tensors(struct reader *reader, struct flat_table node, uint32_t slots,
                         tensor_linker *link)
{
    for (; slots; slots &= slots - 1) {
        int32_t id = flat_int_or(node, (size_t)__builtin_ctz(slots), 0);
        uint32_t position = map_get(&reader->positions, (uint32_t)id);
        if (id == NO_TENSOR || position == MAP_MISSING)
            continue;
        struct flat_table table = tensor_table_at(reader->values, position);
        uint64_t type = flat_number(table, TENSOR_TYPE, 2);
        struct tensor tensor = {.key = (uint32_t)id, .type = NAME_AMONG(types, type)};
        tensor_add_sizes(&tensor, flat_vector(table, TENSOR_SIZES));
        link(&reader->list, &tensor);
    }
}

static void read_node(struct reader *reader, struct flat_table node)
{
    uint64_t tag = flat_number(node, UNION_TAG, 1);
    const struct kind *kind = &kinds[tag < COUNT_OF(kinds) ? tag : 0];
    node_begin_numbered(&reader->list, kind->name, "XNN_", tag);
    link_tensors(reader, flat_table(node, UNION_BODY), kind->inputs, node_read);
    link_tensors(reader, flat_table(node, UNION_BODY), kind->outputs, node_write);
    node_end(&reader->list);
}

static void read_graph(struct graph *graph, struct flatbuffer *buffer, json_t *region)
{
    struct flat_table root = flat_root(buffer);
    struct flat_vector nodes = flat_vector(root, GRAPH_NODES),
                       inputs = flat_vector(root, GRAPH_INPUTS),
                       outputs = flat_vector(root, GRAPH_OUTPUTS);
    struct reader reader = {.values = flat_vector(root, GRAPH_VALUES)};
    node_list_init_region(&reader.list, graph, region);
    for (uint32_t i = 0; i < MIN(reader.values.count, MOST_LINKS) && !buffer->damaged; i++)
        map_put(&reader.positions, flat_number(tensor_table_at(reader.values, i), TENSOR_ID, 4), i);
    for (size_t i = 0; i < inputs.count && !buffer->damaged && graph_is_sound(graph); i++)
        node_list_add_input(&reader.list,
                            &(struct tensor){.key = (uint32_t)flat_int_at(inputs, i)});
    for (size_t i = 0; i < nodes.count && !buffer->damaged && graph_is_sound(graph); i++)
        read_node(&reader, flat_table_at(nodes, i));
    for (size_t i = 0; i < outputs.count && !buffer->damaged && graph_is_sound(graph); i++)
        node_list_add_output(&reader.list,
                             &(struct tensor){.key = (uint32_t)flat_int_at(outputs, i)});
    node_list_release(&reader.list);
    map_release(&reader.positions);
}

void xnnpack_read_payload(struct graph *graph, struct span payload, json_t *region)
{
    struct flatbuffer buffer = flat_enter(&graph->file, payload);
    if (flat_has_identifier(payload, "XH00"))
        buffer.bytes = flat_range(&buffer, flat_raw_number(&buffer, HEADER_GRAPH_OFFSET, 4),
                                  flat_raw_number(&buffer, HEADER_GRAPH_SIZE, 4));
    if (flat_has_identifier(buffer.bytes, "XN00") || flat_has_identifier(buffer.bytes, "XN01"))
        read_graph(graph, &buffer, region);
    else
        graph_warn(graph, "a part that was compiled for XNNPACK has an unknown version, so its "
                          "operators cannot be listed");
    flat_leave(&graph->file, &buffer);
}
