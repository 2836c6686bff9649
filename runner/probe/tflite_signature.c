#include "runner/probe/tflite_signature.h"

#include "base/file.h"
#include "base/flatbuffer.h"
#include "formats/tflite.h"

static struct flat_table tensor_at(struct flat_table graph, int32_t index)
{
    return flat_table_at(flat_vector(graph, GRAPH_TENSORS), (size_t)index);
}

static char *name_of(struct flat_table graph, int32_t tensor, struct flat_vector aliases)
{
    struct span name = flat_string(tensor_at(graph, tensor), TENSOR_NAME);
    for (size_t i = 0; i < aliases.count && !graph.buffer->damaged; i++) {
        struct flat_table alias = flat_table_at(aliases, i);
        if (flat_int_or(alias, ALIAS_TENSOR, 0) == tensor)
            name = flat_string(alias, ALIAS_NAME);
    }
    return xstrndup(name.data, name.length);
}

static struct shape stated_shape(struct flat_table tensor)
{
    struct flat_vector sizes = flat_vector(tensor, TENSOR_SIGNATURE);
    sizes = sizes.count > 0 ? sizes : flat_vector(tensor, TENSOR_SHAPE);
    struct shape shape = {.rank = MIN(sizes.count, MOST_DIMENSIONS)};
    for (size_t i = 0; i < shape.rank; i++)
        shape.sizes[i] = flat_int_at(sizes, i);
    return shape;
}

static void read_tensors(struct tflite_signature *signature, struct flat_table graph,
                         struct flat_table definition)
{
    struct flat_vector inputs = flat_vector(graph, GRAPH_INPUTS),
                       outputs = flat_vector(graph, GRAPH_OUTPUTS);
    for (size_t i = 0; i < inputs.count && !graph.buffer->damaged; i++) {
        int32_t tensor = flat_int_at(inputs, i);
        *vector_push(&signature->inputs) = (struct model_input){
            .name = name_of(graph, tensor, flat_vector(definition, SIGNATURE_INPUTS)),
            .stated = stated_shape(tensor_at(graph, tensor))};
    }
    for (size_t i = 0; i < outputs.count && !graph.buffer->damaged; i++)
        *vector_push(&signature->output_names) =
            name_of(graph, flat_int_at(outputs, i), flat_vector(definition, SIGNATURE_OUTPUTS));
}

/* Absent for a model that has none. */
static struct flat_table choose(struct tflite_signature *signature, struct flat_vector definitions,
                                const char *wanted, struct error *error)
{
    struct flat_table chosen = {.buffer = definitions.buffer};
    struct buffer known = {0};
    for (size_t i = 0; i < definitions.count && !signature->key; i++) {
        struct span key = flat_string(flat_table_at(definitions, i), SIGNATURE_KEY);
        if (!*wanted || span_is(key, wanted)) {
            chosen = flat_table_at(definitions, i);
            signature->key = xstrndup(key.data, key.length);
        }
        buffer_separate(&known, ", ");
        buffer_add(&known, key.data, key.length);
    }
    if (*wanted && !signature->key)
        fail_input(error, "the model has no signature '%s'; %s%s", wanted,
                   known.length ? "its signatures are: "
                                : "it has none, so remove the key signature",
                   buffer_text(&known));
    buffer_release(&known);
    return chosen;
}

bool tflite_signature_read(struct tflite_signature *signature, const char *model,
                           const char *wanted, struct error *error)
{
    struct span content;
    if (!file_map(model, &content, error))
        return false;
    struct flatbuffer file = flat_open(content);
    struct flat_vector definitions = flat_vector(flat_root(&file), MODEL_SIGNATURES);
    struct flat_table chosen = choose(signature, definitions, wanted, error);
    signature->has_siblings = definitions.count > 1;
    signature->subgraph = flat_int_or(chosen, SIGNATURE_SUBGRAPH, 0);
    read_tensors(
        signature,
        flat_table_at(flat_vector(flat_root(&file), MODEL_SUBGRAPHS), (size_t)signature->subgraph),
        chosen);
    file_unmap(&content);
    if (file.damaged)
        fail_input(error, "the model is damaged or cut short; export or copy it again");
    return !error->kind;
}
