/* Protobuf merges a message that comes twice, so more outputs are simply put after the model. */
#include "formats/onnx.h"

#include "base/map.h"
#include "base/wire_out.h"
#include "formats/inner/tensors.h"

#include <stdlib.h>

/* In place of an index, for a name that is known and no node's result. */
enum { AN_INPUT = MAP_MISSING - 1 };
enum { MOST_DEPTH = 16 };

struct walk {
    struct opened_model *opened;
    struct map indexes;          /* by name. Weights, and all that they alone give, are missing. */
    VECTOR(struct span) read_as; /* for each tensor, the name under which later nodes read it */
};

static bool next_numbered(struct wire *wire, uint32_t number, struct span *bytes)
{
    struct wire_field field = {0};
    bool found = wire_next_numbered(wire, number, &field);
    *bytes = field.bytes;
    return found;
}

#define FOR_EACH_FIELD(bytes, message, number)          \
    for (struct wire bytes##_wire = wire_over(message); \
         next_numbered(&bytes##_wire, number, &(bytes));)

static struct span first_of(struct span message, uint32_t number)
{
    struct wire wire = wire_over(message);
    struct span bytes;
    return next_numbered(&wire, number, &bytes) ? bytes : span_of("");
}

/* A branch or a loop also reads what its own nodes do. False if no input affects the node. */
static bool add_reads(const struct walk *walk, struct span node, size_t depth,
                      tensor_indexes *reads)
{
    struct span name, attribute, inner;
    bool varies = false;
    FOR_EACH_FIELD (name, node, NODE_INPUTS) {
        uint32_t index = name.length ? map_get(&walk->indexes, hash_bytes(name)) : MAP_MISSING;
        varies |= index != MAP_MISSING;
        if (index < AN_INPUT)
            *vector_push(reads) = index;
    }
    FOR_EACH_FIELD (attribute, depth < MOST_DEPTH ? node : span_of(""), NODE_ATTRIBUTES) {
        FOR_EACH_FIELD (inner, first_of(attribute, ATTRIBUTE_GRAPH), GRAPH_NODES)
            varies |= add_reads(walk, inner, depth + 1, reads);
    }
    return varies;
}

static void rename_tensor(struct inner_tensor *tensor, struct span name)
{
    free(tensor->name);
    tensor->name = xprintf("%.*s", SPAN_ARGS(name));
}

/*
 * A quantiser may fold a Relu into the rounding that follows a node, so a tensor is seen after that
 * rounding, as its readers see it. Where a node gives integers itself, as an embedding does, the
 * restored tensor has the name of the original.
 */
static bool follow_rounding(struct walk *walk, struct span node)
{
    struct span type = first_of(node, NODE_TYPE), input = first_of(node, NODE_INPUTS),
                output = first_of(node, NODE_OUTPUTS);
    uint32_t index = map_get(&walk->indexes, hash_bytes(input));
    bool restores = span_is(type, "DequantizeLinear");
    if (index == MAP_MISSING || !(restores || span_is(type, "QuantizeLinear")))
        return false;
    map_put(&walk->indexes, hash_bytes(output), index);
    if (!restores || index >= walk->read_as.count)
        return true;
    walk->read_as.items[index] = output;
    if (span_is(input, walk->opened->tensors.items[index].name))
        rename_tensor(&walk->opened->tensors.items[index], output);
    return true;
}

static void add_node(struct walk *walk, struct span node)
{
    struct span output, name = first_of(node, NODE_NAME);
    inner_tensors *tensors = &walk->opened->tensors;
    FOR_EACH_FIELD (output, node, NODE_OUTPUTS) {
        tensor_indexes reads = {0};
        if (output.length == 0 || tensors->count > MOST_INNER_TENSORS ||
            !add_reads(walk, node, 0, &reads))
            continue;
        map_put(&walk->indexes, hash_bytes(output), (uint32_t)tensors->count);
        *vector_push(&walk->read_as) = output;
        inner_add(tensors, output, name.length ? name : output, first_of(node, NODE_TYPE), reads);
    }
}

/* Old files list every weight among the inputs. */
static void add_inputs(struct walk *walk, struct span graph)
{
    struct map weights = {0};
    struct span weight, input;
    FOR_EACH_FIELD (weight, graph, GRAPH_WEIGHTS)
        map_put(&weights, hash_bytes(first_of(weight, WEIGHT_NAME)), 0);
    FOR_EACH_FIELD (input, graph, GRAPH_INPUTS) {
        uint64_t key = hash_bytes(first_of(input, VALUE_NAME));
        if (map_get(&weights, key) == MAP_MISSING)
            map_put(&walk->indexes, key, AN_INPUT);
    }
    map_release(&weights);
}

static void add_outputs(struct walk *walk, struct span graph)
{
    struct opened_model *opened = walk->opened;
    struct span output;
    FOR_EACH_FIELD (output, graph, GRAPH_OUTPUTS) {
        struct span name = first_of(output, VALUE_NAME);
        uint32_t index = map_get(&walk->indexes, hash_bytes(name));
        *vector_push(&opened->outputs) = index < AN_INPUT ? index : NO_TENSOR;
        if (index >= AN_INPUT)
            continue;
        struct inner_tensor *tensor = &opened->tensors.items[index];
        tensor->is_output = true;
        rename_tensor(tensor, name);
    }
    struct buffer value = {0}, more = {0};
    for (size_t i = opened->part; i < walk->read_as.count; i += opened->parts) {
        if (opened->tensors.items[i].is_output)
            continue;
        *vector_push(&opened->outputs) = i;
        wire_add_bytes(&value, VALUE_NAME, walk->read_as.items[i]);
        wire_move_message(&more, GRAPH_OUTPUTS, &value);
    }
    if (more.length > 0)
        wire_move_message(&opened->content, MODEL_GRAPH, &more);
    buffer_release(&value);
    buffer_release(&more);
}

bool inner_open_onnx(struct span model, struct opened_model *opened)
{
    struct walk walk = {.opened = opened};
    struct span graph = first_of(model, MODEL_GRAPH), node;
    add_inputs(&walk, graph);
    FOR_EACH_FIELD (node, graph, GRAPH_NODES) {
        if (!follow_rounding(&walk, node))
            add_node(&walk, node);
    }
    buffer_add(&opened->content, model.data, model.length);
    add_outputs(&walk, graph);
    map_release(&walk.indexes);
    free(walk.read_as.items);
    return opened->tensors.count > 0 && opened->tensors.count <= MOST_INNER_TENSORS;
}
