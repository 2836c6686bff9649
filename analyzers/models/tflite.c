#include "formats/tflite.h"
#include "analyzers/models/graph.h"

/* Vela puts these before an Ethos-U operator's real inputs. */
enum { VELA_COMMANDS, VELA_WEIGHTS, VELA_SCRATCH, VELA_FAST_SCRATCH };

/* Custom operators that stand for a region which a compiler took over. */
static const char *const compiled_for[][2] = {{"ethos-u", "Ethos-U"},
                                              {"edgetpu-custom-op", "Edge TPU"},
                                              {"DISPATCH_OP", "NPU dispatch"},
                                              {"NeutronGraph", "Neutron"}};

static struct tensor tensor_at(struct flat_vector tensors, size_t index)
{
    struct flat_table table = flat_table_at(tensors, index);
    struct tensor tensor = {.key = index,
                            .name = flat_string(table, TENSOR_NAME),
                            .type = tflite_type_name(flat_number(table, TENSOR_TYPE, 1))};
    struct flat_vector shape = flat_vector(table, TENSOR_SIGNATURE);
    tensor_add_sizes(&tensor, shape.count ? shape : flat_vector(table, TENSOR_SHAPE));
    return tensor;
}

static void link_tensors(struct node_list *list, struct flat_vector tensors,
                         struct flat_vector indexes, tensor_linker *link)
{
    for (size_t i = 0; i < indexes.count && graph_is_sound(list->graph); i++) {
        int32_t index = flat_int_at(indexes, i);
        if (index < 0)
            continue;
        struct tensor tensor = tensor_at(tensors, (size_t)index);
        link(list, &tensor);
    }
}

static double vela_bytes(struct flat_vector tensors, struct flat_vector inputs, size_t position)
{
    if (position >= inputs.count || flat_int_at(inputs, position) < 0)
        return 0;
    struct tensor bytes = tensor_at(tensors, (size_t)flat_int_at(inputs, position));
    return bytes.rank == 1 ? (double)MAX(bytes.sizes[0], 0) : 0;
}

/* Every region works in the same scratch tensor, which also holds its inputs and outputs. */
static void describe_vela_region(json_t *model, json_t *region, struct flat_vector tensors,
                                 struct flat_vector inputs)
{
    double scratch = vela_bytes(tensors, inputs, VELA_SCRATCH),
           fast = vela_bytes(tensors, inputs, VELA_FAST_SCRATCH);
    json_set_whole(region, "payload_bytes", vela_bytes(tensors, inputs, VELA_COMMANDS));
    json_set_whole(region, "weight_bytes", vela_bytes(tensors, inputs, VELA_WEIGHTS));
    json_set_whole(region, "scratch_bytes", scratch);
    json_set_whole(region, "staging_bytes", fast);
    /* The two are one area, unless the NPU has SRAM of its own. */
    double planned = fast == scratch ? scratch : scratch + fast;
    if (planned > json_number(model, "planned_memory_bytes"))
        json_set_whole(model, "planned_memory_bytes", planned);
}

/* Bulk may follow the FlatBuffer, which cannot exceed 2 GB. An offset of 1 is a placeholder. */
static struct span bulk_of(struct flat_table table, size_t inline_slot, size_t offset_slot,
                           size_t size_slot)
{
    uint64_t offset = flat_number(table, offset_slot, 8);
    return offset > 1 ? flat_range(table.buffer, offset, flat_number(table, size_slot, 8))
                      : flat_string(table, inline_slot);
}

static void add_region(struct node_list *list, struct flat_table operation,
                       struct flat_vector tensors)
{
    struct span options =
        bulk_of(operation, OPERATOR_CUSTOM_OPTIONS, OPERATOR_OPTIONS_OFFSET, OPERATOR_OPTIONS_SIZE);
    for (size_t i = 0; i < COUNT_OF(compiled_for); i++) {
        if (!json_text_is(list->node, "name", compiled_for[i][0]))
            continue;
        json_t *region = node_add_region(list, span_of(compiled_for[i][1]));
        if (json_text_is(list->node, "name", "ethos-u"))
            describe_vela_region(list->graph->root, region, tensors,
                                 flat_vector(operation, OPERATOR_INPUTS));
        else if (json_text_is(list->node, "name", "edgetpu-custom-op"))
            json_set_whole(region, "payload_bytes", (double)options.length);
    }
}

static void read_operator(struct node_list *list, struct flat_table operation,
                          struct flat_vector codes, struct flat_vector tensors)
{
    struct flat_table code = flat_table_at(codes, flat_number(operation, OPERATOR_CODE, 4));
    uint64_t number = tflite_operator_number(code);
    if (number == CUSTOM_OPERATOR) {
        node_begin(list, flat_string(code, CODE_CUSTOM_NAME));
        add_region(list, operation, tensors);
        if (!json_has(list->node, "region"))
            graph_count(json_member_object(list->graph->root, "custom_operators"),
                        json_text(list->node, "name"), 1);
    } else {
        node_begin_numbered(list, tflite_operator_name(number), "BUILTIN_", number);
    }
    link_tensors(list, tensors, flat_vector(operation, OPERATOR_INPUTS), node_read);
    link_tensors(list, tensors, flat_vector(operation, OPERATOR_OUTPUTS), node_write);
    node_end(list);
}

static struct span subgraph_name(struct flat_table model, struct flat_table subgraph, size_t index)
{
    struct span name = flat_string(subgraph, GRAPH_NAME);
    struct flat_vector signatures = flat_vector(model, MODEL_SIGNATURES);
    for (size_t i = 0; name.length == 0 && i < signatures.count && !model.buffer->damaged; i++) {
        struct flat_table signature = flat_table_at(signatures, i);
        if (flat_number(signature, SIGNATURE_SUBGRAPH, 4) == index)
            name = flat_string(signature, SIGNATURE_KEY);
    }
    return name;
}

static void read_subgraph(struct graph *graph, struct flat_table model, size_t index)
{
    struct flat_table subgraph = flat_table_at(flat_vector(model, MODEL_SUBGRAPHS), index);
    struct flat_vector codes = flat_vector(model, MODEL_CODES),
                       tensors = flat_vector(subgraph, GRAPH_TENSORS),
                       operators = flat_vector(subgraph, GRAPH_OPERATORS);
    struct node_list list;
    node_list_init_subgraph(&list, graph, subgraph_name(model, subgraph, index));
    link_tensors(&list, tensors, flat_vector(subgraph, GRAPH_INPUTS), node_list_add_input);
    for (size_t i = 0; i < operators.count && graph_is_sound(graph); i++)
        read_operator(&list, flat_table_at(operators, i), codes, tensors);
    link_tensors(&list, tensors, flat_vector(subgraph, GRAPH_OUTPUTS), node_list_add_output);
    node_list_release(&list);
}

/* The runtime knows inputs by the first signature's names, if there is a signature. */
static void read_ends(struct graph *graph, struct flat_table model, size_t signature_slot,
                      size_t graph_slot, const char *side)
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
        struct tensor tensor = tensor_at(tensors, flat_number(alias, ALIAS_TENSOR, 4));
        tensor.name = flat_string(alias, ALIAS_NAME);
        graph_add_end(graph, side, &tensor);
    }
    struct flat_vector indexes = flat_vector(subgraph, graph_slot);
    for (size_t i = 0; aliases.count == 0 && i < MIN(indexes.count, MOST_ENDS); i++) {
        struct tensor tensor = tensor_at(tensors, (size_t)flat_int_at(indexes, i));
        graph_add_end(graph, side, &tensor);
    }
}

static struct span buffer_at(struct flat_vector buffers, size_t index)
{
    return bulk_of(flat_table_at(buffers, index), BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE);
}

/* The weights come last, so only their bounds show that a file is cut off. */
static void read_buffers(struct graph *graph, struct flat_table model)
{
    struct flat_vector buffers = flat_vector(model, MODEL_BUFFERS);
    for (size_t i = 0; i < buffers.count && graph_is_sound(graph); i++) {
        if (buffer_at(buffers, i).length > 4 * KIB)
            graph_touch(graph);
    }
    if (flat_vector(model, MODEL_EXTERNAL_BUFFERS).count > 0)
        json_set_flag(graph->root, "has_external_weights", true);
}

/* LiteRT's compilers leave the chip's maker and its model, each padded with NULs. */
static void read_build_stamp(struct graph *graph, struct flat_table model)
{
    enum { LONGEST_STAMP = 512 };
    struct flat_vector metadata = flat_vector(model, MODEL_METADATA);
    struct span stamp = {0};
    for (size_t i = 0; i < metadata.count && graph_is_sound(graph); i++) {
        struct flat_table entry = flat_table_at(metadata, i);
        if (span_is(flat_string(entry, METADATA_NAME), "LiteRtStamp"))
            stamp = buffer_at(flat_vector(model, MODEL_BUFFERS),
                              flat_number(entry, METADATA_BUFFER, 4));
    }
    stamp.length = MIN(stamp.length, LONGEST_STAMP);
    struct buffer target = {0};
    for (struct span word; span_take_field(&stamp, '\0', &word);) {
        if (word.length > 1)
            buffer_printf(&target, "%s%.*s", target.length ? " " : "", SPAN_ARGS(word));
    }
    json_t *region;
    size_t i;
    json_array_foreach (json_object_get(graph->root, "delegates"), i, region)
        graph_set_name(region, "target", buffer_span(&target));
    buffer_release(&target);
}

static void read_model(struct graph *graph)
{
    struct flat_table model = flat_root(&graph->file);
    int32_t version = flat_int_or(model, MODEL_VERSION, KNOWN_VERSION);
    if (version != KNOWN_VERSION && graph_is_sound(graph))
        fail_input(&graph->error,
                   "this .tflite file has the unknown schema version %d, and perfgate reads %d; "
                   "upgrade perfgate, or convert the model again",
                   version, KNOWN_VERSION);
    read_ends(graph, model, SIGNATURE_INPUTS, GRAPH_INPUTS, "inputs");
    read_ends(graph, model, SIGNATURE_OUTPUTS, GRAPH_OUTPUTS, "outputs");
    size_t count = flat_vector(model, MODEL_SUBGRAPHS).count;
    for (size_t i = 0; i < count && graph_is_sound(graph); i++)
        read_subgraph(graph, model, i);
    read_buffers(graph, model);
    read_build_stamp(graph, model);
    /* Vela signs its output even when it could place no operator. */
    struct span description = flat_string(model, MODEL_DESCRIPTION);
    if (span_starts_with(description, "Vela ") && span_ends_with(description, "Optimised")) {
        json_set_flag(graph->root, "placed", true);
        json_set_text(graph->root, "compiled_for", "ethos-u");
    }
}

const struct model_format tflite_format = {.name = "tflite",
                                           .extension = ".tflite",
                                           .noun = ".tflite file",
                                           .identifier = "TFL3",
                                           .read = read_model};
