/* A FlatBuffer's references point forwards, so longer lists of outputs are put after the model. */
#include "formats/tflite.h"

#include "base/flatbuffer.h"
#include "base/map.h"
#include "formats/inner/tensors.h"

#include <stdlib.h>

/* In place of an index, for a tensor that is no node's result. */
enum { AN_INPUT = MAP_MISSING - 1 };

struct walk {
    struct opened_model *opened;
    struct flat_table model, graph;
    struct map indexes; /* by the file's. Weights, and all that they alone give, are missing. */
    VECTOR(int32_t) in_file; /* the other way round */
};

static void add_operator(struct walk *walk, struct flat_table operation, size_t position)
{
    struct flat_vector inputs = flat_vector(operation, OPERATOR_INPUTS),
                       outputs = flat_vector(operation, OPERATOR_OUTPUTS);
    struct flat_table code = flat_table_at(flat_vector(walk->model, MODEL_CODES),
                                           flat_number(operation, OPERATOR_CODE, 4));
    uint64_t number = tflite_operator_number(code);
    const char *known = tflite_operator_name(number);
    struct span type = number == CUSTOM_OPERATOR ? flat_string(code, CODE_CUSTOM_NAME)
                                                 : span_of(known ? known : "unknown");
    inner_tensors *tensors = &walk->opened->tensors;
    char *node = xprintf("%zu", position);
    for (size_t i = 0; i < outputs.count && tensors->count <= MOST_INNER_TENSORS; i++) {
        tensor_indexes reads = {0};
        bool varies = false;
        for (size_t j = 0; j < inputs.count && !operation.buffer->damaged; j++) {
            uint32_t index = map_get(&walk->indexes, (uint64_t)flat_int_at(inputs, j));
            varies |= index != MAP_MISSING;
            if (index < AN_INPUT)
                *vector_push(&reads) = index;
        }
        if (!varies)
            break;
        int32_t output = *vector_push(&walk->in_file) = flat_int_at(outputs, i);
        struct flat_table tensor =
            flat_table_at(flat_vector(walk->graph, GRAPH_TENSORS), (size_t)output);
        map_put(&walk->indexes, (uint64_t)output, (uint32_t)tensors->count);
        inner_add(tensors, flat_string(tensor, TENSOR_NAME), span_of(node), type, reads);
    }
    free(node);
}

static void add_word(struct buffer *out, size_t value)
{
    buffer_add(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void point_to_end(struct buffer *out, size_t reference)
{
    memcpy(out->data + reference, &(uint32_t){(uint32_t)(out->length - reference)},
           sizeof(uint32_t));
}

/* Some runtimes sort outputs by name, so the names are in order too. */
static void replace_aliases(const struct walk *walk, struct flat_table signature)
{
    const uint16_t vtable[] = {8, 12, 4, 8}; /* its size, a table's, and each field's place */
    const tensor_indexes *outputs = &walk->opened->outputs;
    struct buffer *out = &walk->opened->content;
    point_to_end(out, flat_field_position(signature, SIGNATURE_OUTPUTS));
    add_word(out, outputs->count);
    size_t first = out->length;
    for (size_t i = 0; i < outputs->count; i++)
        add_word(out, 0);
    for (size_t i = 0; i < outputs->count; i++) {
        buffer_add(out, vtable, sizeof vtable);
        point_to_end(out, first + i * sizeof(uint32_t));
        add_word(out, sizeof vtable);
        add_word(out, 2 * sizeof(uint32_t));
        add_word(out, (size_t)walk->in_file.items[outputs->items[i]]);
        add_word(out, strlen("0000000"));
        buffer_printf(out, "%07zu", i);
        buffer_add_char(out, '\0');
    }
}

/* False if an earlier call took that name. */
static bool take_name(struct map *taken, const char *name)
{
    uint64_t key = hash_bytes(span_of(name));
    bool is_free = map_get(taken, key) == MAP_MISSING;
    map_put(taken, key, 0);
    return is_free;
}

/* With no aliases, LiteRT goes by the tensors' own names, and aborts if one repeats or is absent.
 */
static void replace_outputs(const struct walk *walk, bool has_aliases)
{
    struct map names = {0};
    take_name(&names, "");
    struct opened_model *opened = walk->opened;
    struct flat_vector own = flat_vector(walk->graph, GRAPH_OUTPUTS);
    for (size_t i = 0; i < own.count; i++) {
        uint32_t index = map_get(&walk->indexes, (uint64_t)flat_int_at(own, i));
        if (index >= AN_INPUT)
            continue;
        /* Converters rename outputs at will. */
        struct inner_tensor *tensor = &opened->tensors.items[index];
        tensor->is_output = true;
        take_name(&names, tensor->name);
        free(tensor->name);
        tensor->name = xprintf("output %zu", i);
    }
    for (size_t i = 0; i < opened->tensors.count; i++) {
        const struct inner_tensor *tensor = &opened->tensors.items[i];
        if (tensor->is_output ||
            (i % opened->parts == opened->part && (has_aliases || take_name(&names, tensor->name))))
            *vector_push(&opened->outputs) = i;
    }
    map_release(&names);
    while (opened->content.length % sizeof(uint32_t))
        buffer_add_char(&opened->content, '\0');
    point_to_end(&opened->content, flat_field_position(walk->graph, GRAPH_OUTPUTS));
    add_word(&opened->content, opened->outputs.count);
    for (size_t i = 0; i < opened->outputs.count; i++)
        add_word(&opened->content, (size_t)walk->in_file.items[opened->outputs.items[i]]);
}

static struct flat_table find_signature(struct flat_table model, const char *wanted)
{
    struct flat_vector signatures = flat_vector(model, MODEL_SIGNATURES);
    for (size_t i = 0; i < signatures.count && !model.buffer->damaged; i++) {
        struct flat_table signature = flat_table_at(signatures, i);
        if (!*wanted || span_is(flat_string(signature, SIGNATURE_KEY), wanted))
            return signature;
    }
    return (struct flat_table){model.buffer, 0};
}

bool inner_open_tflite(struct span model, const char *signature, struct opened_model *opened)
{
    const size_t largest = 2000 * MIB; /* which leaves room below a FlatBuffer's 2 GiB */
    struct flatbuffer file = flat_open(model);
    struct walk walk = {.opened = opened, .model = flat_root(&file)};
    struct flat_table chosen = find_signature(walk.model, signature);
    walk.graph = flat_table_at(flat_vector(walk.model, MODEL_SUBGRAPHS),
                               flat_number(chosen, SIGNATURE_SUBGRAPH, 4));
    struct flat_vector inputs = flat_vector(walk.graph, GRAPH_INPUTS),
                       operators = flat_vector(walk.graph, GRAPH_OPERATORS);
    for (size_t i = 0; i < inputs.count; i++)
        map_put(&walk.indexes, (uint64_t)flat_int_at(inputs, i), AN_INPUT);
    for (size_t i = 0; i < operators.count && !file.damaged; i++)
        add_operator(&walk, flat_table_at(operators, i), i);
    bool has_aliases = flat_vector(chosen, SIGNATURE_OUTPUTS).count > 0;
    bool can_open = flat_vector(walk.graph, GRAPH_OUTPUTS).count > 0 && !file.damaged &&
                    model.length < largest && walk.in_file.items &&
                    opened->tensors.count <= MOST_INNER_TENSORS;
    if (can_open) {
        buffer_add(&opened->content, model.data, model.length);
        replace_outputs(&walk, has_aliases);
    }
    if (can_open && has_aliases)
        replace_aliases(&walk, chosen);
    map_release(&walk.indexes);
    free(walk.in_file.items);
    return can_open && !file.damaged;
}
