/* Joins ONNX Runtime's nodes, which are those after optimisation, to the model's by name. */
#include "analyzers/join/strategies.h"

#include "analyzers/profiles/samples.h"

#include <stdlib.h>

/* {name: [subgraph, node]}, by a node's own name, its output's, and the name made up for it. */
static json_t *index_labels(const json_t *graph)
{
    json_t *index = json_object();
    const json_t *nodes, *node;
    size_t subgraph, i;
    json_array_foreach (json_object_get(graph, "subgraphs"), subgraph, nodes) {
        size_t number = 0;
        json_array_foreach (nodes, i, node) {
            json_t *place = json_pack("[ii]", (int)subgraph, (int)i);
            char *made_up = xprintf("%s_%zu", json_text(node, "name"), number);
            /* The runtime turns constants into weights before it numbers the nodes. */
            number += !json_text_is(node, "name", "Constant");
            json_object_set(index, json_has(node, "label") ? json_text(node, "label") : made_up,
                            place);
            if (!json_has(index, json_text(node, "output")))
                json_object_set(index, json_text(node, "output"), place);
            json_decref(place);
            free(made_up);
        }
    }
    return index;
}

/* The optimiser names what it makes after a node or an output, with a word before or after. */
static const json_t *place_of_label(const json_t *index, struct span label)
{
    span_take(&label, "fused ");
    for (size_t cuts = 0; label.length > 0 && cuts < 4; cuts++) {
        const json_t *place = json_object_getn(index, label.data, label.length);
        if (place)
            return place;
        while (--label.length > 0 && !strchr("_/", label.data[label.length])) {
        }
    }
    return NULL;
}

struct place {
    int subgraph, node;
};

/* A DynamicQuantizeMatMul stands for a MatMulInteger, and not for a Mul near it. */
static bool is_named_after(const char *fusion, const char *kind)
{
    if (strstr(fusion, "MatMul") && strstr(kind, "Mul"))
        return strstr(kind, "MatMul") != NULL;
    return strstr(fusion, kind) != NULL;
}

/* A fusion may bear the name of its last node, such as the Relu after a Conv. */
static json_t *node_of_label(const json_t *graph, const json_t *index,
                             const struct operator_time *part, struct place *found)
{
    enum { LONGEST_FUSION = 4 };
    const char *label = part->label ? part->label : "";
    const json_t *place = place_of_label(index, span_of(label));
    if (!place)
        return NULL;
    const struct place named = {(int)json_integer_value(json_array_get(place, 0)),
                                (int)json_integer_value(json_array_get(place, 1))};
    *found = named;
    json_t *node = model_node(graph, found->subgraph, found->node);
    for (size_t step = 0; node && step < LONGEST_FUSION; step++) {
        if (is_named_after(part->name, json_text(node, "name")))
            return node;
        const json_t *first = json_array_get(json_object_get(node, "from"), 0);
        found->node = (int)json_integer_value(first);
        node = first ? model_node(graph, found->subgraph, found->node) : NULL;
    }
    *found = named;
    return json_has(index, label) ? NULL : model_node(graph, named.subgraph, named.node);
}

/* The runtime's own numbers and names are those after optimisation, which no user has seen. */
static void name_as_the_file_does(struct operator_time *part, struct place place)
{
    part->node = place.node;
    part->subgraph = place.subgraph;
    part_relabel(part, json_text(part->in_model, "label"));
}

static bool has_shape(const json_t *input, const json_t *shape)
{
    const json_t *sizes = json_object_get(input, "shape"), *size;
    bool same = json_array_size(sizes) == json_array_size(shape);
    size_t i;
    json_array_foreach (sizes, i, size)
        same &= json_integer_value(size) < 0 || json_equal(size, json_array_get(shape, i));
    /* No sizes at all may mean that even the rank is open. */
    return same || json_array_size(sizes) == 0;
}

/* This is all that tells, where a provider has compiled every node into one of its own. */
static bool check_inputs(const json_t *shapes, const json_t *graph, struct error *error)
{
    const json_t *inputs = json_object_get(graph, "inputs"), *input, *shape;
    size_t i, j;
    json_array_foreach (inputs, i, input) {
        json_array_foreach (shapes, j, shape) {
            if (has_shape(input, shape))
                return true;
        }
    }
    return json_array_size(shapes) == 0 || json_array_size(inputs) == 0 ||
           fail_input(error, NOT_ITS_MODEL "none of the profile's first nodes has an input with "
                                           "the shape of the model's input" CHECK_THE_PAIR);
}

/* The runtime adds, fuses and renames nodes, so some may be missing, but few may be wrong. */
bool join_by_label(struct recording *recording, const json_t *graph, struct error *error)
{
    enum { MATCHES_FOR_A_MISS = 4, FUSIONS_FOR_A_MATCH = 3 };
    static const char *const added[] = {"Reorder", "Memcpy",         "Transpose", "Reshape",
                                        "Cast",    "QuantizeLinear", NULL};
    struct operator_summary *operators = &recording->trace.operators;
    /* Quantizing keeps the names, and the runtime never does it by itself. */
    static const char *const quantized[] = {"Quantize", "QLinear", "Integer",
                                            "NBits",    "QGemm",   NULL};
    bool is_float = count_names_with_any_word(json_object_get(graph, "operators"), quantized) == 0;
    json_t *index = index_labels(graph);
    const struct operator_time *unmatched = NULL;
    size_t matches = 0, misses = 0, fusions = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        struct operator_time *part = &operators->all.items[i];
        struct place place = {0};
        part->in_model =
            part->role == ROLE_PARTITION ? NULL : node_of_label(graph, index, part, &place);
        bool is_foreign = is_float && name_has_any_word(part->name, quantized);
        if (is_foreign)
            part->in_model = NULL;
        if (part->in_model)
            name_as_the_file_does(part, place);
        matches += part->in_model != NULL;
        if (part->in_model || part->role != ROLE_OPERATOR ||
            (!is_foreign && name_has_any_word(part->name, added)))
            continue;
        bool is_miss = is_foreign || json_has(json_object_get(graph, "operators"), part->name) ||
                       (part->label && json_has(index, part->label));
        ++*(is_miss ? &misses : &fusions);
        unmatched = unmatched && (!is_miss || misses > 1) ? unmatched : part;
    }
    json_decref(index);
    if (unmatched &&
        (misses * MATCHES_FOR_A_MISS > matches || fusions > matches * FUSIONS_FOR_A_MATCH))
        return fail_input(error, NOT_ITS_MODEL "the model has no %s called '%s'" CHECK_THE_PAIR,
                          unmatched->name, unmatched->label ? unmatched->label : "");
    return check_inputs(json_object_get(recording->details, "first_shapes"), graph, error);
}
