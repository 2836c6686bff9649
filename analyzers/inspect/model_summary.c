#include "analyzers/inspect/model_summary.h"

#include "analyzers/inspect/tensor_summary.h"
#include "analyzers/models/graph.h"
#include "analyzers/models/model.h"

#include <stdlib.h>

static void add_layout(json_t *layout, const json_t *graph, size_t subgraph)
{
    json_t *stretch = NULL;
    const json_t *node;
    size_t i;
    json_array_foreach (model_nodes(graph, subgraph), i, node) {
        const json_t *region = model_region_of(graph, node);
        if (region && json_number(region, "node") == (double)i) {
            json_array_append_new(layout, json_pack("{s:i,s:O}", "subgraph", (int)subgraph,
                                                    "region", json_object_get(node, "region")));
            stretch = NULL;
        }
        if (region || json_flag(node, "is_control"))
            continue;
        if (!stretch) {
            stretch = json_pack("{s:i,s:i}", "subgraph", (int)subgraph, "first_node", (int)i);
            json_array_append_new(layout, stretch);
        }
        graph_count(json_member_object(stretch, "operators"), json_text(node, "name"), 1);
    }
}

json_t *model_summary(const json_t *graph, bool with_nodes)
{
    json_t *summary = json_copy((json_t *)graph), *item;
    for (size_t i = 0; json_flag(graph, "placed") && model_nodes(graph, i); i++)
        add_layout(json_member_array(summary, "layout"), graph, i);
    const char *name;
    json_object_foreach (json_object_get(graph, "operators"), name, item) {
        if (span_starts_with(span_of(name), "cortex_m::"))
            graph_count(summary, "cortex_m_kernels", json_number_value(item));
    }
    tensor_summary_add_types(summary);
    if (with_nodes)
        return summary;
    json_t *regions = json_array();
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, item) {
        json_array_append_new(regions, json_copy(item));
        json_object_del(json_array_get(regions, i), "nodes");
    }
    json_object_set_new(summary, "delegates", regions);
    json_object_del(summary, "subgraphs");
    json_object_del(summary, "instructions");
    return summary;
}

static void note_change(json_t *changes, const char *key, json_t *old, json_t *new)
{
    if ((old || new) && !json_equal(old, new))
        json_object_set_new(changes, key, json_pack("{s:O?,s:O?}", "old", old, "new", new));
}

/* Under `key`, each member that differs. One that a side lacks counts as `absent`, or is null. */
static void note_changed_members(json_t *changes, const char *key, json_t *old, json_t *new,
                                 json_t *absent)
{
    json_t *changed = json_object(), *names = json_copy(new), *ignored;
    json_object_update_missing(names, old);
    const char *name;
    json_object_foreach (names, name, ignored)
        note_change(changed, name, json_has(old, name) ? json_object_get(old, name) : absent,
                    json_has(new, name) ? json_object_get(new, name) : absent);
    if (json_object_size(changed) > 0)
        json_object_set(changes, key, changed);
    json_decref(changed);
    json_decref(names);
}

/* Takes over both totals. */
static void note_changed_totals(json_t *changes, const char *key, json_t *old, json_t *new)
{
    json_t *zero = json_integer(0);
    note_changed_members(changes, key, old, new, zero);
    json_decref(zero);
    json_decref(old);
    json_decref(new);
}

static json_t *operators_of(const json_t *graph)
{
    return json_copy(json_object_get(graph, "operators"));
}

static json_t *delegated_operators_of(const json_t *graph)
{
    json_t *totals = json_object(), *region, *count;
    const char *name;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, region) {
        json_object_foreach (json_object_get(region, "operators"), name, count)
            graph_count(totals, name, json_number_value(count));
    }
    return totals;
}

static json_t *backends_of(const json_t *graph)
{
    json_t *totals = json_object(), *region;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, region) {
        char *name =
            xprintf("%s%s%s", json_text(region, "backend"),
                    json_has(region, "target") ? " for " : "", json_text(region, "target"));
        graph_count(totals, name, 1);
        free(name);
    }
    return totals;
}

static const char *cost_bearer(const json_t *graph, const json_t *node)
{
    const json_t *region = model_region_of(graph, node);
    return region ? json_text(region, "backend") : json_text(node, "name");
}

static json_t *costs_of(const json_t *graph)
{
    json_t *totals = json_object(), *nodes, *node;
    size_t subgraph, i;
    json_array_foreach (json_object_get(graph, "subgraphs"), subgraph, nodes) {
        json_array_foreach (nodes, i, node) {
            if (json_has(node, "cost"))
                graph_count(totals, cost_bearer(graph, node), json_number(node, "cost"));
        }
    }
    return totals;
}

/* One more layer renumbers all that follow, so a node goes by what it does, and by its turn. */
static json_t *nodes_by_identity(const json_t *graph)
{
    json_t *found = json_object(), *turns = json_object(), *nodes, *node;
    size_t subgraph, i;
    json_array_foreach (json_object_get(graph, "subgraphs"), subgraph, nodes) {
        json_array_foreach (nodes, i, node) {
            if (!json_has(node, "cost"))
                continue;
            char *kind = xprintf("%zu %s %s", subgraph, cost_bearer(graph, node),
                                 json_text(node, "outputs"));
            char *identity = xprintf("%s %.0f", kind, json_number(turns, kind));
            graph_count(turns, kind, 1);
            json_object_set(found, identity, node);
            free(identity);
            free(kind);
        }
    }
    json_decref(turns);
    return found;
}

/* The pieces of a region that was split have no twins, so they share their backend's change. */
static void mark_cost_changes(const json_t *old_graph, json_t *new_graph, bool regions_differ)
{
    json_t *old = nodes_by_identity(old_graph), *new = nodes_by_identity(new_graph),
           *old_totals = costs_of(old_graph), *new_totals = costs_of(new_graph), *node;
    const char *identity;
    json_object_foreach (new, identity, node) {
        const char *bearer = cost_bearer(new_graph, node);
        double cost = json_number(node, "cost"),
               old_cost = json_number(json_object_get(old, identity), "cost");
        if (regions_differ && json_has(node, "region"))
            old_cost =
                cost * json_number(old_totals, bearer) / MAX(json_number(new_totals, bearer), 1);
        json_set_whole(node, "cost_change", cost - old_cost);
    }
    json_decref(old);
    json_decref(new);
    json_decref(old_totals);
    json_decref(new_totals);
}

json_t *model_changes(const json_t *old_graph, json_t *new_graph)
{
    static const char *const totals[] = {"format",
                                         "version",
                                         "size_bytes",
                                         "operator_count",
                                         "planned_memory_bytes",
                                         "scratch_bytes",
                                         "estimated_cycles",
                                         "inputs",
                                         "outputs",
                                         "architecture",
                                         "parameters",
                                         "layers",
                                         "context",
                                         "vocabulary",
                                         "quantisation",
                                         "kv_bytes_per_token"};
    json_t *changes = json_object();
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        note_change(changes, totals[i], json_object_get(old_graph, totals[i]),
                    json_object_get(new_graph, totals[i]));
    int old_regions = (int)json_array_size(json_object_get(old_graph, "delegates")),
        new_regions = (int)json_array_size(json_object_get(new_graph, "delegates"));
    if (old_regions != new_regions)
        json_object_set_new(changes, "regions",
                            json_pack("{s:i,s:i}", "old", old_regions, "new", new_regions));
    note_changed_totals(changes, "backends", backends_of(old_graph), backends_of(new_graph));
    note_changed_totals(changes, "operators", operators_of(old_graph), operators_of(new_graph));
    note_changed_totals(changes, "delegated_operators", delegated_operators_of(old_graph),
                        delegated_operators_of(new_graph));
    tensor_summary_add_changes(changes, old_graph, new_graph);
    if (json_has(old_graph, "metadata"))
        note_changed_members(changes, "metadata", json_object_get(old_graph, "metadata"),
                             json_object_get(new_graph, "metadata"), NULL);
    if (json_has(old_graph, "measured_in") &&
        json_text_is(new_graph, "measured_in", json_text(old_graph, "measured_in"))) {
        note_changed_totals(changes, "costs", costs_of(old_graph), costs_of(new_graph));
        mark_cost_changes(old_graph, new_graph, old_regions != new_regions);
    }
    return changes;
}
