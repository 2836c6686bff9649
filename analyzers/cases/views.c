#include "analyzers/cases/views.h"

#include "analyzers/detectors/breakdown.h"
#include "analyzers/models/model.h"
#include "base/map.h"
#include "base/packing.h"

/* Each node's subgraph and index, by its address. */
struct places {
    struct map subgraphs, indexes;
};

static struct places places_in(const json_t *graph)
{
    struct places places = {0};
    const json_t *node;
    size_t i;
    for (size_t subgraph = 0; model_nodes(graph, subgraph); subgraph++) {
        json_array_foreach (model_nodes(graph, subgraph), i, node) {
            map_put(&places.subgraphs, (uintptr_t)node, (uint32_t)subgraph);
            map_put(&places.indexes, (uintptr_t)node, (uint32_t)i);
        }
    }
    return places;
}

/* The breakdown lists the kernels that ran in the same order, each with its node if certain. */
static int node_of_next_kernel(const struct breakdown *breakdown, size_t *next)
{
    while (*next < breakdown->parts.count) {
        const struct breakdown_part *part = &breakdown->parts.items[(*next)++];
        if (part->kind == KIND_KERNEL)
            return part->node;
    }
    return NO_NODE;
}

static const json_t *node_of(const struct operator_time *part, enum node_naming naming,
                             const json_t *graph)
{
    if (part->in_model || naming != NODES_BY_INDEX || part->role != ROLE_OPERATOR)
        return part->in_model;
    const json_t *node = model_node(graph, part->subgraph, part->node);
    return model_same_operator(json_text(node, "name"), part->name) ? node : NULL;
}

static json_t *costs_of(const struct trace_summary *trace, const json_t *graph)
{
    const struct operator_summary *operators = &trace->operators;
    struct breakdown breakdown = breakdown_of(trace, graph);
    size_t next_kernel = 0;
    bool in_cycles = operators->inference_cycles > 0, has_delegate = operators->gaps_are_delegated;
    struct places places = places_in(graph);
    json_t *costs = json_object(), *parts = json_member_array(costs, "parts");
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        json_t *entry = json_append_object(parts);
        json_set_text(entry, "name", part->name);
        json_set_text(entry, "kind", role_name(part->role));
        if (part->node != NO_NODE)
            json_set_whole(entry, "node", part->node);
        json_set_whole(entry, "cost", in_cycles ? part->cycles : part->time_ns);
        if (operators->gaps_are_delegated && part->role == ROLE_OPERATOR)
            json_set_whole(entry, "gap_before", part->gap_before_ns);
        has_delegate |= part->role != ROLE_OPERATOR;
        const json_t *node = node_of(part, operators->naming, graph);
        if (part->role == ROLE_KERNEL && part->calls > 0 && operators->naming == NODES_BY_INDEX)
            node = model_node(graph, 0, node_of_next_kernel(&breakdown, &next_kernel));
        if (part->label)
            json_set_text(entry, "label", part->label);
        if (node && part->role == ROLE_KERNEL)
            json_set_text(entry, "type", json_text(node, "name"));
        uintptr_t address = (uintptr_t)node;
        if (map_get(&places.indexes, address) != MAP_MISSING)
            json_object_set_new(entry, "at",
                                json_pack("[i,i]", (int)map_get(&places.subgraphs, address),
                                          (int)map_get(&places.indexes, address)));
    }
    json_set_text(costs, "unit", in_cycles ? "cycles" : "ns");
    json_set_whole(costs, "total",
                   in_cycles ? operators->inference_cycles : operators->inference_ns);
    if (operators->gaps_are_delegated)
        json_set_whole(costs, "last_gap", operators->tail_ns);
    json_set_flag(costs, "is_fitted", operators->is_fitted);
    json_set_flag(costs, "has_delegate", has_delegate);
    /* An ETRecord's nodes are not what runs, so one without a time says nothing. */
    json_set_flag(costs, "shows_all_cpu_work",
                  operators->present && operators->naming != NODES_BY_INSTRUCTION);
    breakdown_release(&breakdown);
    map_release(&places.subgraphs);
    map_release(&places.indexes);
    return costs;
}

void views_add(struct side_result *side, const json_t *graph, const struct trace_summary *trace)
{
    if (!side->views)
        side->views = json_object();
    packing_set(side->views, "graph", model_nodes(graph, 0) ? graph : NULL);
    if (!trace)
        return;
    json_t *costs =
        trace->operators.present || trace->operators.all.count > 0 ? costs_of(trace, graph) : NULL;
    packing_set(side->views, "costs", costs);
    packing_set(side->views, "timeline", trace->clips);
    json_decref(costs);
}
