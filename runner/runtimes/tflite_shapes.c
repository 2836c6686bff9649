#include "runner/runtimes/tflite_shapes.h"

#include "base/file.h"
#include "formats/tflite.h"

bool tflite_shapes_check(const char *model, const char *remedy, struct error *error)
{
    struct span content;
    if (!file_map(model, &content, error))
        return false;
    struct flatbuffer file = flat_open(content);
    struct flat_table graph = flat_table_at(flat_vector(flat_root(&file), MODEL_SUBGRAPHS), 0);
    struct flat_vector inputs = flat_vector(graph, GRAPH_INPUTS);
    for (size_t i = 0; i < inputs.count && flat_has_identifier(content, "TFL3"); i++) {
        struct flat_table tensor =
            flat_table_at(flat_vector(graph, GRAPH_TENSORS), (size_t)flat_int_at(inputs, i));
        struct flat_vector sizes = flat_vector(tensor, TENSOR_SIGNATURE);
        for (size_t j = 1; j < sizes.count && !file.damaged; j++) {
            if (flat_int_at(sizes, j) < 0)
                fail_input(error,
                           "input '%.*s' has a dynamic dimension, whose size decides how much work "
                           "is timed; %s",
                           SPAN_ARGS(flat_string(tensor, TENSOR_NAME)), remedy);
        }
    }
    file_unmap(&content);
    return !error->kind;
}
