#include "analyzers/models/graph.h"
#include "analyzers/models/tosa_names.h"

#include <stdlib.h>

enum { ROOT_VERSION, ROOT_REGIONS };
enum { VERSION_MAJOR, VERSION_MINOR, VERSION_PATCH, VERSION_DRAFT };
enum { REGION_NAME, REGION_BLOCKS };
enum { BLOCK_OPERATORS = 1, BLOCK_TENSORS, BLOCK_INPUTS, BLOCK_OUTPUTS };
enum { OPERATOR_CODE = 0, OPERATOR_INPUTS = 3, OPERATOR_OUTPUTS = 4 };
enum { TENSOR_NAME, TENSOR_SHAPE, TENSOR_TYPE, TENSOR_DATA, TENSOR_OFFSET = 7, TENSOR_SIZE };

struct reader {
    struct graph *graph;
    int major_version;
    /* Of all regions so far, since a loop's body may use the tensors around it. */
    VECTOR(struct flat_table) tensors;
    struct map positions;
    struct node_list list;
};

static void declare_tensors(struct reader *reader, struct flat_vector tensors)
{
    struct graph *graph = reader->graph;
    for (size_t i = 0; i < tensors.count && graph_is_sound(graph); i++) {
        struct flat_table tensor = flat_table_at(tensors, i);
        map_put(&reader->positions, tensor_key_of(flat_string(tensor, TENSOR_NAME)),
                (uint32_t)reader->tensors.count);
        *vector_push(&reader->tensors) = tensor;
        graph_count_link(graph);
        if (flat_string(tensor, TENSOR_DATA).length > 4 * KIB)
            graph_touch(graph);
        uint64_t offset = reader->major_version ? flat_number(tensor, TENSOR_OFFSET, 8) : 0;
        if (offset > 1)
            flat_range(&graph->file, offset, flat_number(tensor, TENSOR_SIZE, 8));
    }
}

static struct tensor tensor_named(const struct reader *reader, struct span name)
{
    struct tensor tensor = {.key = tensor_key_of(name), .name = name};
    uint32_t position = map_get(&reader->positions, tensor.key);
    if (position < reader->tensors.count) {
        struct flat_table table = reader->tensors.items[position];
        tensor.type = tosa_type_name(reader->major_version, flat_number(table, TENSOR_TYPE, 4));
        tensor_add_sizes(&tensor, flat_vector(table, TENSOR_SHAPE));
    }
    return tensor;
}

static void link_tensors(struct reader *reader, struct flat_vector names, tensor_linker *link)
{
    for (size_t i = 0; i < names.count && graph_is_sound(reader->graph); i++) {
        struct tensor tensor = tensor_named(reader, flat_string_at(names, i));
        link(&reader->list, &tensor);
    }
}

static void read_operator(struct reader *reader, struct flat_table operation)
{
    struct node_list *list = &reader->list;
    uint64_t code = flat_number(operation, OPERATOR_CODE, 4);
    json_t *node =
        node_begin_numbered(list, tosa_operator_name(reader->major_version, code), "TOSA_", code);
    json_set_format(node, "id", "%s/op%zu",
                    json_text_at(json_object_get(list->owner, "subgraph_names"), list->subgraph),
                    json_array_size(list->nodes) - 1);
    if (span_starts_with(span_of(json_text(node, "name")), "CONST"))
        graph_count(list->owner, "constant_count", 1);
    link_tensors(reader, flat_vector(operation, OPERATOR_INPUTS), node_read);
    link_tensors(reader, flat_vector(operation, OPERATOR_OUTPUTS), node_write);
    node_end(list);
}

static void read_region(struct reader *reader, struct flat_table region)
{
    struct graph *graph = reader->graph;
    struct flat_vector blocks = flat_vector(region, REGION_BLOCKS);
    node_list_init_subgraph(&reader->list, graph, flat_string(region, REGION_NAME));
    reader->list.is_main = reader->list.subgraph == 0;
    for (size_t i = 0; i < blocks.count && graph_is_sound(graph); i++) {
        struct flat_table block = flat_table_at(blocks, i);
        struct flat_vector operators = flat_vector(block, BLOCK_OPERATORS);
        declare_tensors(reader, flat_vector(block, BLOCK_TENSORS));
        link_tensors(reader, flat_vector(block, BLOCK_INPUTS), node_list_add_input);
        for (size_t j = 0; j < operators.count && graph_is_sound(graph); j++)
            read_operator(reader, flat_table_at(operators, j));
        link_tensors(reader, flat_vector(block, BLOCK_OUTPUTS), node_list_add_output);
    }
    node_list_release(&reader->list);
}

static int read_version(struct graph *graph, struct flat_table version)
{
    int major = flat_int_or(version, VERSION_MAJOR, -1),
        minor = flat_int_or(version, VERSION_MINOR, -1);
    json_set_format(graph->root, "version", "%d.%d.%d", major, minor,
                    flat_int_or(version, VERSION_PATCH, -1));
    bool is_known = (major == 0 && minor == 80) || (major == 1 && (minor == 0 || minor == 1));
    if (!is_known && graph_is_sound(graph))
        fail_input(&graph->error,
                   "this TOSA file has the unknown version %d.%d, and perfgate reads 0.80, 1.0 and "
                   "1.1; upgrade perfgate, or export the model for one of those",
                   major, minor);
    if (!flat_has(version, VERSION_DRAFT) || flat_number(version, VERSION_DRAFT, 1))
        graph_warn(graph, "the file follows a draft of TOSA, and some drafts number operators "
                          "differently, so their names may be wrong");
    return major;
}

static void read_model(struct graph *graph)
{
    struct flat_table root = flat_root(&graph->file);
    struct reader reader = {.graph = graph,
                            .major_version = read_version(graph, flat_table(root, ROOT_VERSION))};
    struct flat_vector regions = flat_vector(root, ROOT_REGIONS);
    json_set_whole(graph->root, "constant_count", 0);
    for (size_t i = 0; i < regions.count && graph_is_sound(graph); i++)
        read_region(&reader, flat_table_at(regions, i));
    graph->file.damaged |= regions.count == 0;
    free(reader.tensors.items);
    map_release(&reader.positions);
}

const struct model_format tosa_format = {.name = "tosa",
                                         .extension = ".tosa",
                                         .noun = "TOSA file",
                                         .identifier = "TOSA",
                                         .read = read_model};
