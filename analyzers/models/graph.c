#include "analyzers/models/graph.h"

#include "analyzers/traces/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LISTED_TENSORS = 6, LISTED_SOURCES = 1024, MOST_WARNINGS = 20 };
enum { HASHED_BYTES = 1024, TOUCHES_KEPT = 8 };
#define SMALL_FILE_BYTES (16 * MIB)
#define WRITTEN_OUTSIDE (MAP_MISSING - 1)

void graph_init(struct graph *graph, const char *format, struct span content)
{
    *graph = (struct graph){.root = json_pack("{s:s,s:i,s:{},s:[],s:[],s:[],s:[],s:[]}", "format",
                                              format, "operator_count", 0, "operators", "delegates",
                                              "inputs", "outputs", "subgraph_names", "subgraphs"),
                            .file = flat_open(content)};
}

bool graph_is_sound(const struct graph *graph)
{
    return !graph->file.damaged && !graph->error.kind;
}

/* The kernel maps up to 2 MiB around each byte that is read. */
void graph_touch(struct graph *graph)
{
    if (graph->mapping.length > SMALL_FILE_BYTES && ++graph->touches % TOUCHES_KEPT == 0)
        madvise((void *)graph->mapping.data, graph->mapping.length, MADV_DONTNEED);
}

void graph_warn(struct graph *graph, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_t *warnings = json_member_array(graph->root, "warnings"),
           *warning = json_printable(buffer_span(&text));
    if (json_array_size(warnings) < MOST_WARNINGS &&
        !json_lists(warnings, json_string_value(warning)))
        json_array_append(warnings, warning);
    json_decref(warning);
    buffer_release(&text);
}

static json_t *short_name(struct span name)
{
    name.length = MIN(name.length, LONGEST_NAME);
    return json_printable(name);
}

void graph_set_name(json_t *object, const char *key, struct span name)
{
    if (name.length > 0)
        json_object_set_new(object, key, short_name(name));
}

void graph_count(json_t *object, const char *key, double amount)
{
    json_set_whole(object, key, json_number(object, key) + amount);
}

static void count_part(struct graph *graph)
{
    graph_touch(graph);
    if (++graph->parts > MOST_NODES)
        fail_input(
            &graph->error,
            "the model has more than the limit of %d operators; check that the file is not damaged",
            MOST_NODES);
}

void graph_count_link(struct graph *graph)
{
    if (++graph->links > MOST_LINKS)
        fail_input(
            &graph->error,
            "the model has more than the limit of %d operands; check that the file is not damaged",
            MOST_LINKS);
}

bool graph_may_nest(struct graph *graph, size_t depth)
{
    return depth <= MOST_NESTING || fail_input(&graph->error,
                                               "the model's graphs nest deeper than the limit of "
                                               "%d; check that the file is not damaged",
                                               MOST_NESTING);
}

uint64_t tensor_key_of(struct span name)
{
    return hash_bytes((struct span){name.data, MIN(name.length, HASHED_BYTES)}) + name.length;
}

void tensor_add_size(struct tensor *tensor, int64_t size)
{
    if (tensor->rank < LISTED_DIMENSIONS)
        tensor->sizes[tensor->rank++] = size;
}

void tensor_add_sizes(struct tensor *tensor, struct flat_vector sizes)
{
    for (size_t i = 0; i < MIN(sizes.count, LISTED_DIMENSIONS); i++)
        tensor_add_size(tensor, flat_int_at(sizes, i));
}

void graph_add_end(struct graph *graph, const char *side, const struct tensor *tensor)
{
    json_t *ends = json_object_get(graph->root, side);
    if (json_array_size(ends) == MOST_ENDS)
        return;
    json_t *end = json_append_object(ends), *sizes = json_member_array(end, "shape");
    json_object_set_new(end, "name", short_name(tensor->name));
    json_set_text(end, "type", tensor->type ? tensor->type : "unknown");
    for (size_t i = 0; i < tensor->rank; i++)
        json_array_append_new(sizes, json_integer(tensor->sizes[i]));
}

void node_list_init_subgraph(struct node_list *list, struct graph *graph, struct span name)
{
    json_t *subgraphs = json_object_get(graph->root, "subgraphs");
    *list = (struct node_list){.graph = graph,
                               .nodes = json_array(),
                               .owner = graph->root,
                               .subgraph = json_array_size(subgraphs)};
    json_array_append_new(subgraphs, list->nodes);
    json_array_append_new(json_object_get(graph->root, "subgraph_names"),
                          name.length > 0       ? short_name(name)
                          : list->subgraph == 0 ? json_string("main")
                                                : json_sprintf("subgraph_%zu", list->subgraph));
    count_part(graph);
}

void node_list_init_region(struct node_list *list, struct graph *graph, json_t *region)
{
    *list = (struct node_list){
        .graph = graph, .nodes = json_member_array(region, "nodes"), .owner = region};
}

void node_list_release(struct node_list *list)
{
    map_release(&list->writers);
    map_release(&list->last_readers);
    buffer_release(&list->inputs);
    buffer_release(&list->outputs);
}

void node_list_add_input(struct node_list *list, const struct tensor *tensor)
{
    graph_count_link(list->graph);
    map_put(&list->writers, tensor->key, WRITTEN_OUTSIDE);
    if (list->is_main)
        graph_add_end(list->graph, "inputs", tensor);
}

void node_list_add_output(struct node_list *list, const struct tensor *tensor)
{
    graph_count_link(list->graph);
    json_t *writer = json_array_get(list->nodes, map_get(&list->writers, tensor->key));
    if (writer)
        json_set_flag(writer, "gives_output", true);
    if (list->is_main)
        graph_add_end(list->graph, "outputs", tensor);
}

bool node_list_has_written(const struct node_list *list, uint64_t key)
{
    return map_get(&list->writers, key) != MAP_MISSING;
}

json_t *node_begin(struct node_list *list, struct span name)
{
    count_part(list->graph);
    list->node = json_append_object(list->nodes);
    json_object_set_new(list->node, "name", short_name(name));
    json_member_array(list->node, "from");
    list->input_count = list->output_count = 0;
    buffer_set_length(&list->inputs, 0);
    buffer_set_length(&list->outputs, 0);
    return list->node;
}

json_t *node_begin_numbered(struct node_list *list, const char *name, const char *prefix,
                            uint64_t code)
{
    char numbered[LONGEST_NAME];
    snprintf(numbered, sizeof numbered, "%s%llu", prefix, (unsigned long long)code);
    return node_begin(list, span_of(name ? name : numbered));
}

static void add_shape(struct node_list *list, struct buffer *text, size_t *count,
                      const struct tensor *tensor)
{
    graph_count_link(list->graph);
    if (!tensor->type || ++*count > LISTED_TENSORS)
        return;
    buffer_separate(text, ", ");
    buffer_printf(text, "%s[", tensor->type);
    for (size_t i = 0; i < tensor->rank; i++)
        buffer_printf(text, "%s%lld", i ? "," : "", (long long)tensor->sizes[i]);
    buffer_add_char(text, ']');
}

void node_read(struct node_list *list, const struct tensor *tensor)
{
    add_shape(list, &list->inputs, &list->input_count, tensor);
    uint32_t writer = map_get(&list->writers, tensor->key);
    if (writer == WRITTEN_OUTSIDE)
        json_set_flag(list->node, "reads_input", true);
    json_t *from = json_object_get(list->node, "from");
    uint32_t reader = (uint32_t)json_array_size(list->nodes) - 1;
    if (writer >= reader || json_array_size(from) == LISTED_SOURCES ||
        map_get(&list->last_readers, writer) == reader)
        return;
    map_put(&list->last_readers, writer, reader);
    json_array_append_new(from, json_integer(writer));
}

void node_write(struct node_list *list, const struct tensor *tensor)
{
    if (!json_has(list->node, "output"))
        graph_set_name(list->node, "output", tensor->name);
    if (list->output_count == 0 && tensor->type) {
        double elements = 1;
        for (size_t i = 0; i < tensor->rank; i++)
            elements *= (double)MAX(tensor->sizes[i], 1);
        json_set_whole(list->node, "elements", elements);
        /* A float model may hold a lone narrow integer, such as a shift. */
        if (elements > 1 && (strstr(tensor->type, "int8") || strstr(tensor->type, "int16")))
            json_set_flag(list->graph->root, "quantized", true);
    }
    add_shape(list, &list->outputs, &list->output_count, tensor);
    map_put(&list->writers, tensor->key, (uint32_t)json_array_size(list->nodes) - 1);
}

static void set_shapes(json_t *node, const char *key, struct buffer *text, size_t count)
{
    if (count > LISTED_TENSORS)
        buffer_printf(text, " and %zu more", count - LISTED_TENSORS);
    json_object_set_new(node, key, json_string(buffer_text(text)));
}

void node_end(struct node_list *list)
{
    set_shapes(list->node, "inputs", &list->inputs, list->input_count);
    set_shapes(list->node, "outputs", &list->outputs, list->output_count);
    if (json_flag(list->node, "is_control"))
        return;
    graph_count(list->owner, "operator_count", 1);
    graph_count(json_member_object(list->owner, "operators"), json_text(list->node, "name"), 1);
}

json_t *graph_add_region(struct graph *graph, struct span backend, size_t subgraph)
{
    json_t *region = json_append_object(json_object_get(graph->root, "delegates"));
    json_object_set_new(region, "backend", short_name(backend));
    json_set_whole(region, "subgraph", (double)subgraph);
    json_set_flag(graph->root, "placed", true);
    return region;
}

json_t *node_add_region(struct node_list *list, struct span backend)
{
    json_set_whole(list->node, "region",
                   (double)json_array_size(json_object_get(list->graph->root, "delegates")));
    json_t *region = graph_add_region(list->graph, backend, list->subgraph);
    json_set_whole(region, "node", (double)json_array_size(list->nodes) - 1);
    return region;
}

/* A node reads only earlier ones, so one pass each way finds all that a region reaches. */
static void mark_between_regions(const json_t *nodes)
{
    size_t count = json_array_size(nodes), j;
    struct reach {
        bool from_region, to_region;
    } *reach = xcalloc(count + 1, sizeof *reach);
    const json_t *source;
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(nodes, i);
        reach[i].from_region = reach[i].to_region = json_has(node, "region");
        json_array_foreach (json_object_get(node, "from"), j, source)
            reach[i].from_region |= reach[json_integer_value(source)].from_region;
    }
    for (size_t i = count; i-- > 0;) {
        json_t *node = json_array_get(nodes, i);
        json_array_foreach (json_object_get(node, "from"), j, source)
            reach[json_integer_value(source)].to_region |= reach[i].to_region;
        if (reach[i].from_region && reach[i].to_region && !json_has(node, "region"))
            json_set_flag(node, "between_regions", true);
    }
    free(reach);
}

void graph_finish(struct graph *graph)
{
    const json_t *nodes;
    size_t i;
    json_array_foreach (json_object_get(graph->root, "subgraphs"), i, nodes)
        mark_between_regions(nodes);
}
