/* Arm's VGF: a sequence of steps, each a compute shader or a graph in SPIR-V. */
#include "analyzers/models/payloads.h"

enum { HEADER_VERSION = 8, HEADER_SECTIONS = 16, SECTION_ENTRY_BYTES = 16 };
enum section { MODULES, SEQUENCE, RESOURCES, CONSTANTS, SECTION_COUNT };
enum { MODULE_IS_GRAPH, MODULE_NAME, MODULE_CODE_TAG = 3, MODULE_CODE, CODE_IS_SPIRV = 1 };
enum { SEQUENCE_STEPS, SEQUENCE_INPUTS, SEQUENCE_OUTPUTS, SEQUENCE_INPUT_NAMES };
enum { STEP_NAME = 1, STEP_MODULE = 2, BINDING_RESOURCE = 1 };
enum { RESOURCE_FORMAT = 1, RESOURCE_LAYOUT = 3 };
enum { OLDEST_MINOR = 3, NEWEST_MINOR = 5 };

static const char *const vulkan_formats[] = {
    [13] = "uint8",   [14] = "int8",   [74] = "uint16", [75] = "int16",
    [76] = "float16", [98] = "uint32", [99] = "int32",  [100] = "float32"};

static bool recognise(struct span content)
{
    return span_starts_with(content, "VGF1") || span_starts_with(content, "\xc3\xd2\xe1\xf0");
}

struct container {
    struct graph *graph;
    struct flatbuffer sections[SECTION_COUNT];
    unsigned version[3];
};

/* False for a version whose layout is unknown. */
static bool container_open(struct container *container, struct graph *graph, struct span bytes)
{
    struct flatbuffer header = flat_enter(&graph->file, bytes);
    container->graph = graph;
    for (size_t i = 0; i < COUNT_OF(container->version); i++)
        container->version[i] = (unsigned)flat_raw_number(&header, HEADER_VERSION + i, 1);
    bool is_known = container->version[0] == 0 && container->version[1] >= OLDEST_MINOR &&
                    container->version[1] <= NEWEST_MINOR;
    for (size_t i = 0; i < SECTION_COUNT && is_known; i++) {
        size_t entry = HEADER_SECTIONS + i * SECTION_ENTRY_BYTES;
        struct span section = flat_range(&header, flat_raw_number(&header, entry, 8),
                                         flat_raw_number(&header, entry + 8, 8));
        container->sections[i] = flat_enter(&header, section);
    }
    flat_leave(&graph->file, &header);
    return is_known;
}

static void container_close(struct container *container)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        flat_leave(&container->graph->file, &container->sections[i]);
}

static void read_step(struct container *container, struct node_list *list, struct flat_table step,
                      uint32_t number)
{
    struct flatbuffer *modules = &container->sections[MODULES];
    struct flat_table module =
        flat_table_at(flat_vector(flat_root(modules), 0), flat_number(step, STEP_MODULE, 4));
    if (!flat_number(module, MODULE_IS_GRAPH, 1)) {
        graph_set_name(node_begin(list, span_of("SHADER")), "label",
                       flat_string(module, MODULE_NAME));
        node_end(list);
        return;
    }
    struct flat_vector words = flat_vector(flat_table(module, MODULE_CODE), 0);
    if (flat_number(module, MODULE_CODE_TAG, 1) != CODE_IS_SPIRV ||
        !spirv_read_graph(list, flat_range(modules, words.position, words.count * 4), number))
        graph_warn(container->graph, "a graph in this VGF has only a placeholder for its code, so "
                                     "its operators cannot be listed");
    flat_leave(&container->graph->file, modules);
}

static void read_steps(struct container *container, struct node_list *list)
{
    struct flat_vector steps =
        flat_vector(flat_root(&container->sections[SEQUENCE]), SEQUENCE_STEPS);
    for (uint32_t i = 0; i < steps.count && graph_is_sound(container->graph); i++) {
        read_step(container, list, flat_table_at(steps, i), i);
        flat_leave(&container->graph->file, steps.buffer);
    }
}

static void read_ends(struct container *container, size_t slot, const char *side)
{
    struct flat_table sequence = flat_root(&container->sections[SEQUENCE]);
    struct flat_vector bindings = flat_vector(sequence, slot),
                       names = flat_vector(sequence, slot - SEQUENCE_INPUTS + SEQUENCE_INPUT_NAMES),
                       resources = flat_vector(flat_root(&container->sections[RESOURCES]), 0);
    for (size_t i = 0; i < MIN(bindings.count, MOST_ENDS); i++) {
        struct flat_table resource =
            flat_table_at(resources, flat_number(flat_table_at(bindings, i), BINDING_RESOURCE, 4));
        uint64_t format = flat_number(resource, RESOURCE_FORMAT, 4);
        struct tensor tensor = {.name = i < names.count ? flat_string_at(names, i) : span_of(""),
                                .type = NAME_AMONG(vulkan_formats, format)};
        struct flat_vector sizes = flat_long_vector(flat_table(resource, RESOURCE_LAYOUT), 0);
        for (size_t j = 0; j < MIN(sizes.count, LISTED_DIMENSIONS); j++)
            tensor_add_size(&tensor, flat_long_at(sizes, j));
        graph_add_end(container->graph, side, &tensor);
    }
}

void vgf_read_payload(struct graph *graph, struct span payload, json_t *region)
{
    struct container container;
    if (!recognise(payload) || !container_open(&container, graph, payload)) {
        graph_warn(graph, "a part that was compiled to VGF has an unknown version, so its "
                          "operators cannot be listed");
        return;
    }
    struct node_list list;
    node_list_init_region(&list, graph, region);
    read_steps(&container, &list);
    node_list_release(&list);
    json_set_whole(region, "weight_bytes", (double)container.sections[CONSTANTS].bytes.length);
    container_close(&container);
}

static void read_model(struct graph *graph)
{
    struct container container;
    bool is_known = container_open(&container, graph, graph->file.bytes);
    json_set_format(graph->root, "version", "%u.%u.%u", container.version[0], container.version[1],
                    container.version[2]);
    if (!is_known && graph_is_sound(graph))
        fail_input(&graph->error,
                   "this VGF file has the unknown version %s, and perfgate reads 0.3 to 0.5; "
                   "upgrade perfgate, or convert the model again",
                   json_text(graph->root, "version"));
    if (!is_known)
        return;
    struct node_list list;
    node_list_init_subgraph(&list, graph, span_of("Main"));
    read_ends(&container, SEQUENCE_INPUTS, "inputs");
    read_ends(&container, SEQUENCE_OUTPUTS, "outputs");
    read_steps(&container, &list);
    node_list_release(&list);
    container_close(&container);
}

const struct model_format vgf_format = {.name = "vgf",
                                        .extension = ".vgf",
                                        .noun = "VGF file",
                                        .recognise = recognise,
                                        .read = read_model};
