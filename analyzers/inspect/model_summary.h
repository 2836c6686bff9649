/* What `inspect` says of one model or two, with no judgement. */
#ifndef PERFGATE_ANALYZERS_INSPECT_MODEL_SUMMARY_H
#define PERFGATE_ANALYZERS_INSPECT_MODEL_SUMMARY_H

#include "base/json.h"

/*
 * The graph of models/model.h, perhaps without its nodes, and with
 *   layout []           for a placed model, each subgraph in order:
 *                       {subgraph, region} for a region, and
 *                       {subgraph, first_node, operators {}} for the CPU's work between two
 *   cortex_m_kernels    how many operators are CMSIS-NN's
 *   tensor_types []     see tensor_summary.h
 */
json_t *model_summary(const json_t *graph, bool with_nodes);

/*
 * Only what differs, each as {old, new}: format, version, size_bytes, operator_count, regions,
 * planned_memory_bytes, scratch_bytes, estimated_cycles, inputs, outputs, and a GGUF file's totals;
 * by name under operators, delegated_operators, backends, costs and metadata; and what
 * tensor_summary.h adds. If both graphs have an overlay in one unit, each new node that has a cost
 * gains `cost_change`.
 */
json_t *model_changes(const json_t *old_graph, json_t *new_graph);

#endif
