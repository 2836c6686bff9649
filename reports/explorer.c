#include "reports/explorer.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "reports/explorer_graph.h"

#include <math.h>
#include <stdlib.h>

#define GREEN "#86efac"
#define WHITE "#ffffff"
#define AMBER "#fcd34d"
#define RED "#ef4444"

static bool in_cycles(const json_t *graph)
{
    return json_text_is(graph, "measured_in", "cycles");
}

static json_t *amount_of(const json_t *graph, const json_t *node, const char *key)
{
    if (!json_has(node, key))
        return NULL;
    return json_pack("{s:f}", "value", json_number(node, key) / (in_cycles(graph) ? 1 : 1000));
}

static json_t *time_of(const json_t *graph, const json_t *node)
{
    return amount_of(graph, node, "cost");
}

static json_t *change_of(const json_t *graph, const json_t *node)
{
    return amount_of(graph, node, "cost_change");
}

static json_t *fallback_of(const json_t *graph, const json_t *node)
{
    if (json_flag(node, "is_control") ||
        (!json_flag(graph, "placed") && !json_has(node, "runs_on")))
        return NULL;
    bool is_kernel = span_starts_with(span_of(json_text(node, "name")), "cortex_m::") &&
                     json_array_size(json_object_get(graph, "delegates")) == 0;
    if (json_has(node, "region") || json_text_is(node, "runs_on", "delegate") || is_kernel)
        return json_pack("{s:s,s:s}", "value", is_kernel ? "CMSIS-NN" : "delegate", "bgColor",
                         GREEN);
    bool splits = json_flag(node, "between_regions");
    return json_pack("{s:s,s:s}", "value", splits ? "CPU, between regions" : "CPU", "bgColor",
                     splits ? RED : AMBER);
}

static void add_stop(json_t *overlay, double stop, const char *colour)
{
    json_array_append_new(json_member_array(overlay, "gradient"),
                          json_pack("{s:f,s:s}", "stop", stop, "bgColor", colour));
}

/* A gradient runs from the least value to the greatest, and equal values all take its start. */
static void find_range(const json_t *overlay, double *least, double *most)
{
    const char *id;
    json_t *result;
    *least = INFINITY;
    *most = -INFINITY;
    json_object_foreach (json_object_get(overlay, "results"), id, result) {
        *least = fmin(*least, json_number(result, "value"));
        *most = fmax(*most, json_number(result, "value"));
    }
}

static void colour_times(json_t *overlay)
{
    double least, most;
    find_range(overlay, &least, &most);
    add_stop(overlay, 0, least == most && most > 0 ? RED : WHITE);
    add_stop(overlay, 0.5, AMBER);
    add_stop(overlay, 1, RED);
}

/* No change must come out white. */
static void colour_changes(json_t *overlay)
{
    double least, most;
    find_range(overlay, &least, &most);
    add_stop(overlay, 0, least < 0 ? GREEN : least == most && most > 0 ? RED : WHITE);
    if (least < 0 && most > 0)
        add_stop(overlay, -least / (most - least), WHITE);
    add_stop(overlay, 1, most > 0 ? RED : least == most && least < 0 ? GREEN : WHITE);
}

static const struct overlay {
    const char *file_name, *name, *name_in_cycles;
    json_t *(*result_of)(const json_t *graph, const json_t *node); /* NULL for none */
    void (*colour)(json_t *overlay);                               /* optional */
} overlays[] = {
    {"time.json", "time (us)", "cycles", time_of, colour_times},
    {"change.json", "change in time (us)", "change in cycles", change_of, colour_changes},
    {"fallback.json", "fallback", "fallback", fallback_of, NULL},
};

static json_t *node_data(const struct overlay *overlay, const json_t *graph)
{
    json_t *by_graph = json_object();
    const json_t *nodes, *node;
    size_t subgraph, i;
    json_array_foreach (json_object_get(graph, "subgraphs"), subgraph, nodes) {
        json_t *data = json_object(), *results = json_member_object(data, "results");
        json_set_text(data, "name", in_cycles(graph) ? overlay->name_in_cycles : overlay->name);
        json_array_foreach (nodes, i, node) {
            char *id = explorer_node_id(node, i);
            json_t *result = overlay->result_of(graph, node);
            if (result)
                json_object_set_new(results, id, result);
            free(id);
        }
        if (overlay->colour)
            overlay->colour(data);
        if (json_object_size(results) > 0)
            json_object_set(by_graph,
                            json_text_at(json_object_get(graph, "subgraph_names"), subgraph), data);
        json_decref(data);
    }
    return by_graph;
}

#define GRAPH_FILE "graph.json"

const char *explorer_file_name(size_t index)
{
    if (index < COUNT_OF(overlays))
        return overlays[index].file_name;
    return index == COUNT_OF(overlays) ? GRAPH_FILE : NULL;
}

/* Takes over the content. Gives the path, or NULL if there was nothing to write. */
static char *write_or_remove(const char *folder, const char *name, json_t *content,
                             struct error *error)
{
    char *path = path_join(folder, name);
    bool written = json_object_size(content) > 0 && json_write_file(path, content, error);
    json_decref(content);
    if (written)
        return path;
    file_remove(path, error);
    free(path);
    return NULL;
}

bool explorer_write(const char *folder, const json_t *graph, const char *model_path,
                    struct buffer *command, struct error *error)
{
    if (!folder_create(folder, error))
        return false;
    bool opens_unaided = json_text_is(graph, "format", "tflite");
    char *graph_path =
        write_or_remove(folder, GRAPH_FILE, opens_unaided ? NULL : explorer_graph(graph), error);
    struct buffer paths = {0};
    for (size_t i = 0; i < COUNT_OF(overlays); i++) {
        char *path =
            write_or_remove(folder, overlays[i].file_name, node_data(&overlays[i], graph), error);
        if (path)
            buffer_printf(&paths, "%s%s", paths.length ? "," : "", path);
        free(path);
    }
    buffer_add_text(command, "model-explorer ");
    text_add_printable_shell_word(command, graph_path ? graph_path : model_path);
    if (paths.length > 0) {
        buffer_add_text(command, " --node_data_paths ");
        text_add_printable_shell_word(command, paths.data);
    }
    buffer_release(&paths);
    free(graph_path);
    return !error->kind;
}
