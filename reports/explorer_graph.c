#include "reports/explorer_graph.h"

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

/* Where a list of nodes is shown: a method's at the top, and a payload's in a layer of its own. */
struct place {
    const char *layer, *id_prefix, *input_id;
};

static char *id_at(struct place place, const json_t *nodes, size_t index)
{
    char *own = explorer_node_id(json_array_get(nodes, index), index),
         *id = xprintf("%s%s", place.id_prefix, own);
    free(own);
    return id;
}

static json_t *show_node(json_t *list, struct place place, const json_t *nodes, size_t index)
{
    const json_t *node = json_array_get(nodes, index), *source;
    char *id = id_at(place, nodes, index);
    json_t *shown = add_node(list, id, json_text(node, "name"));
    free(id);
    json_set_text(shown, "namespace", place.layer);
    add_attributes(shown, node);
    if (json_flag(node, "reads_input"))
        add_edge(shown, place.input_id);
    size_t i;
    json_array_foreach (json_object_get(node, "from"), i, source) {
        char *source_id = id_at(place, nodes, (size_t)json_integer_value(source));
        add_edge(shown, source_id);
        free(source_id);
    }
    return shown;
}

/*
 * A payload hangs from its call, since Model Explorer opens a file's largest graph, and a graph
 * of its own would hide the colours. An ETRecord has a region's nodes in place, so they are
 * grouped.
 */
static void show_region(json_t *list, json_t *shown, const json_t *region, size_t number)
{
    add_attributes(shown, region);
    if (json_has(region, "instruction"))
        json_set_format(shown, "namespace", "region %zu, %s", number + 1,
                        json_text(region, "backend"));
    const json_t *inside = json_object_get(region, "nodes");
    char *layer = xprintf("inside region %zu", number + 1),
         *prefix = xprintf("%s/", json_text(shown, "id"));
    for (size_t i = 0; i < json_array_size(inside); i++)
        show_node(list, (struct place){layer, prefix, json_text(shown, "id")}, inside, i);
    free(layer);
    free(prefix);
}

static void show_nodes(json_t *list, const json_t *nodes, const json_t *regions)
{
    add_node(list, INPUTS_ID, INPUTS_ID);
    json_t *outputs = add_node(list, OUTPUTS_ID, OUTPUTS_ID);
    const json_t *node;
    size_t i;
    json_array_foreach (nodes, i, node) {
        json_t *shown = show_node(list, (struct place){"", "", INPUTS_ID}, nodes, i);
        size_t number = (size_t)json_int_or(node, "region", 0);
        if (json_has(node, "region"))
            show_region(list, shown, json_array_get(regions, number), number);
        if (json_flag(node, "gives_output"))
            add_edge(outputs, json_text(shown, "id"));
    }
}

json_t *explorer_graph(const json_t *graph)
{
    json_t *collection = json_object(), *graphs = json_member_array(collection, "graphs");
    json_set_text(collection, "label", json_text(graph, "source"));
    const json_t *nodes;
    size_t i;
    json_array_foreach (json_object_get(graph, "subgraphs"), i, nodes) {
        if (json_array_size(nodes) == 0)
            continue;
        json_t *shown = json_append_object(graphs);
        json_set_text(shown, "id", json_text_at(json_object_get(graph, "subgraph_names"), i));
        show_nodes(json_member_array(shown, "nodes"), nodes, json_object_get(graph, "delegates"));
    }
    return collection;
}
