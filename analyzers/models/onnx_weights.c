#include "analyzers/models/onnx_weights.h"

#include "analyzers/models/graph.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "base/wire.h"

#include <stdlib.h>

enum message { MODEL, FUNCTION, GRAPH, NODE, ATTRIBUTE, SPARSE_TENSOR, TENSOR };
enum { TENSOR_EXTERNAL_DATA = 13, TENSOR_LOCATION = 14, IS_EXTERNAL = 1 };
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
/* Each nested graph takes three steps. The runtime's own parser stops at 100. */
enum { MOST_DEPTH = 100 };

/* Every field on the way from a model to a tensor. */
static const struct {
    enum message from;
    uint32_t number;
    enum message to;
} steps[] = {
    {MODEL, 7, GRAPH},
    {MODEL, 25, FUNCTION},
    {FUNCTION, 7, NODE},
    {FUNCTION, 11, ATTRIBUTE},
    {GRAPH, 1, NODE},
    {GRAPH, 5, TENSOR},
    {GRAPH, 15, SPARSE_TENSOR},
    {NODE, 5, ATTRIBUTE},
    {ATTRIBUTE, 5, TENSOR},
    {ATTRIBUTE, 6, GRAPH},
    {ATTRIBUTE, 10, TENSOR},
    {ATTRIBUTE, 11, GRAPH},
    {ATTRIBUTE, 22, SPARSE_TENSOR},
    {ATTRIBUTE, 23, SPARSE_TENSOR},
    {SPARSE_TENSOR, 1, TENSOR},
    {SPARSE_TENSOR, 2, TENSOR},
};

static void read_tensor(struct span message, json_t *files)
{
    struct wire wire = wire_over(message);
    struct span location = {0};
    bool is_external = false;
    double end = 0;
    for (struct wire_field field; wire_next(&wire, &field);) {
        is_external |= field.number == TENSOR_LOCATION && field.value == IS_EXTERNAL;
        if (field.number != TENSOR_EXTERNAL_DATA)
            continue;
        struct span key = wire_find(field.bytes, ENTRY_KEY).bytes,
                    value = wire_find(field.bytes, ENTRY_VALUE).bytes;
        int64_t bytes;
        if (span_is(key, "location"))
            location = value;
        else if ((span_is(key, "offset") || span_is(key, "length")) &&
                 span_take_integer(&value, &bytes))
            end += (double)MAX(bytes, 0);
    }
    while (span_take(&location, "./"))
        continue;
    if (!is_external || location.length == 0)
        return;
    char *name = span_copy(location);
    json_object_set_new_nocheck(files, name, json_real(MAX(end, json_number(files, name))));
    free(name);
}

/* The graph's root collects the files. */
static void walk(struct graph *found, enum message kind, struct span message, size_t depth)
{
    struct wire wire = wire_over(message);
    for (struct wire_field field; depth < MOST_DEPTH && wire_next(&wire, &field);) {
        if (field.bytes.length > 4 * KIB)
            graph_touch(found);
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            if (steps[i].from != kind || steps[i].number != field.number)
                continue;
            if (steps[i].to == TENSOR)
                read_tensor(field.bytes, found->root);
            else
                walk(found, steps[i].to, field.bytes, depth + 1);
        }
    }
}

json_t *onnx_list_weights(const char *model_path)
{
    struct graph found = {.root = json_object()};
    if (model_is_at(model_path) && file_map(model_path, &found.mapping, &(struct error){0}) &&
        onnx_format.recognise(found.mapping))
        walk(&found, MODEL, found.mapping, 0);
    file_unmap(&found.mapping);
    return found.root;
}
