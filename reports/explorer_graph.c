#include "reports/explorer.h"

#include "base/memory.h"

#include <stdlib.h>

#define INPUTS_ID "GraphInputs"
#define OUTPUTS_ID "GraphOutputs"

char *explorer_node_id(const json_t *node, size_t index)
{
    return json_has(node, "id") ? xstrdup(json_text(node, "id")) : xprintf("%zu", index);
}

static json_t *add_node(json_t *list, const char *id, const char *label)
{
    json_array_append_new(list, json_pack("{s:s,s:s,s:s,s:[],s:[]}", "id", id, "label", label,
                                          "namespace", "", "attrs", "incomingEdges"));
    return json_array_get(list, json_array_size(list) - 1);
}

static void add_edge(json_t *shown, const char *source_id)
{
    json_t *edges = json_object_get(shown, "incomingEdges"), *edge = json_append_object(edges);
    json_set_text(edge, "sourceNodeId", source_id);
    json_set_text(edge, "sourceNodeOutputId", "0");
    json_set_format(edge, "targetNodeInputId", "%zu", json_array_size(edges) - 1);
}

static void add_attributes(json_t *shown, const json_t *source)
{
    static const char *const keys[] = {
        "label",       "inputs",  "outputs", "module",        "module_class",    "source",
        "source_text", "backend", "target",  "scratch_bytes", "estimated_cycles"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *value = json_object_get(source, keys[i]);
        if (!json_is_number(value) && !*json_text(source, keys[i]))
            continue;
        json_t *attribute = json_append_object(json_object_get(shown, "attrs"));
        json_set_text(attribute, "key", keys[i]);
        if (json_is_number(value))
            json_set_format(attribute, "value", "%.0f", json_number_value(value));
        else
            json_set_text(attribute, "value", json_string_value(value));
    }
}

static char *region_name(const json_t *region, size_t number)
{
    return xprintf("region %zu, %s", number + 1, json_text(region, "backend"));
}

/* A call links to the graph inside it. An ETRecord has that graph in place, so it is grouped. */
static void show_region(json_t *shown, const json_t *regions, const json_t *node)
{
    size_t number = (size_t)json_number(node, "region");
    const json_t *region = json_array_get(regions, number);
    if (!json_has(node, "region") || !region)
        return;
    char *name = region_name(region, number);
    add_attributes(shown, region);
    if (json_has(region, "instruction"))
        json_set_text(shown, "namespace", name);
    else if (json_array_size(json_object_get(region, "nodes")) > 0)
        json_object_set_new(shown, "subgraphIds", json_pack("[s]", name));
    free(name);
}

static void add_graph(json_t *graphs, const char *name, const json_t *nodes, const json_t *regions)
{
    if (json_array_size(nodes) == 0)
        return;
    json_t *graph = json_append_object(graphs), *list = json_member_array(graph, "nodes");
    json_set_text(graph, "id", name);
    add_node(list, INPUTS_ID, INPUTS_ID);
    json_t *outputs = add_node(list, OUTPUTS_ID, OUTPUTS_ID);
    const json_t *node, *source;
    size_t i, j;
    json_array_foreach (nodes, i, node) {
        char *id = explorer_node_id(node, i);
        json_t *shown = add_node(list, id, json_text(node, "name"));
        add_attributes(shown, node);
        show_region(shown, regions, node);
        if (json_flag(node, "reads_input"))
            add_edge(shown, INPUTS_ID);
        json_array_foreach (json_object_get(node, "from"), j, source) {
            size_t index = (size_t)json_integer_value(source);
            char *source_id = explorer_node_id(json_array_get(nodes, index), index);
            add_edge(shown, source_id);
            free(source_id);
        }
        if (json_flag(node, "gives_output"))
            add_edge(outputs, id);
        free(id);
    }
}

json_t *explorer_graph(const json_t *graph)
{
    json_t *collection = json_object(), *graphs = json_member_array(collection, "graphs");
    json_set_text(collection, "label", json_text(graph, "source"));
    const json_t *regions = json_object_get(graph, "delegates"), *item;
    size_t i;
    json_array_foreach (json_object_get(graph, "subgraphs"), i, item)
        add_graph(graphs, json_text_at(json_object_get(graph, "subgraph_names"), i), item, regions);
    json_array_foreach (regions, i, item) {
        char *name = region_name(item, i);
        add_graph(graphs, name, json_object_get(item, "nodes"), NULL);
        free(name);
    }
    return collection;
}
