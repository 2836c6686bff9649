#include "analyzers/join/described_model.h"

#include "analyzers/join/estimates.h"
#include "analyzers/join/join.h"
#include "analyzers/join/strategies.h"
#include "base/file.h"

json_t *described_model_read(const char *model_path, const char *etrecord_path, struct error *error)
{
    json_t *graph = model_read_file(model_path, error);
    json_t *record = graph && etrecord_path ? model_read_file(etrecord_path, error) : NULL;
    if (record && !join_sources(graph, record, error))
        error_add_place(error, "%s", etrecord_path);
    json_decref(record);
    if (error->kind) {
        json_decref(graph);
        return NULL;
    }
    json_set_text(graph, "source", path_name(model_path));
    return graph;
}

/* A trace lists every operator on the CPU, so a delegate ran the rest. */
static void mark_hidden_delegates(json_t *graph, const struct operator_summary *operators)
{
    bool has_delegate = operators->gaps_are_delegated;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        has_delegate |= part->role != ROLE_OPERATOR;
        if (part->in_model)
            json_set_text(part->in_model, "runs_on",
                          part->role == ROLE_OPERATOR ? "cpu" : "delegate");
    }
    /* Other subgraphs may simply not have run, and an ETRecord's nodes are not what runs. */
    json_t *node;
    size_t i;
    json_array_foreach (model_nodes(graph, 0), i, node) {
        if (has_delegate && !json_has(node, "runs_on") && operators->naming != NODES_BY_INSTRUCTION)
            json_set_text(node, "runs_on", "delegate");
    }
}

static void write_costs(json_t *graph, const struct operator_summary *operators)
{
    bool in_cycles = operators->inference_cycles > 0;
    json_set_text(graph, "measured_in", in_cycles ? "cycles" : "ns");
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->in_model)
            json_set_whole(part->in_model, "cost",
                           json_number(part->in_model, "cost") +
                               (in_cycles ? part->cycles : part->time_ns));
    }
    if (!json_flag(graph, "placed"))
        mark_hidden_delegates(graph, operators);
}

static void write_estimates(json_t *graph)
{
    const json_t *region;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, region) {
        json_t *node = model_node(graph, json_int_or(region, "subgraph", 0),
                                  json_int_or(region, "node", NO_NODE));
        if (node && json_has(region, "estimated_cycles")) {
            json_set_whole(node, "cost", json_number(region, "estimated_cycles"));
            json_set_text(graph, "measured_in", "cycles");
        }
    }
}

bool described_model_overlay(json_t *graph, recording_list *recordings, struct ticks ticks,
                             struct error *error)
{
    for (size_t i = 0; i < recordings->count; i++) {
        struct recording *recording = &recordings->items[i];
        if (!join_recording(recording, graph, ticks, error))
            return false;
        if (graph && recording->trace.operators.present && !json_has(graph, "measured_in"))
            write_costs(graph, &recording->trace.operators);
    }
    if (graph && estimates_attach(graph, recordings, error) && !json_has(graph, "measured_in"))
        write_estimates(graph);
    return !error->kind;
}
