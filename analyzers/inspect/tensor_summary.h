/* What `inspect` says of a model that lists its tensors. Both do nothing for any other. */
#ifndef PERFGATE_ANALYZERS_INSPECT_TENSOR_SUMMARY_H
#define PERFGATE_ANALYZERS_INSPECT_TENSOR_SUMMARY_H

#include "base/json.h"

/* Add `tensor_types` []: {type, elements, size_bytes, kinds {kind: count}}, the largest first. */
void tensor_summary_add_types(json_t *summary);

/*
 * Add `tensors` {name: {old, new}} for those whose type or shape differs, with null on a side that
 * lacks one, and `retyped` [], the changes of type in words.
 */
void tensor_summary_add_changes(json_t *changes, const json_t *old_graph, const json_t *new_graph);

#endif
