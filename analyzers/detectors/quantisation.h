/* Which of a model's stored tensors have another type on the new side. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_QUANTISATION_H
#define PERFGATE_ANALYZERS_DETECTORS_QUANTISATION_H

#include "base/json.h"
#include "base/strings.h"

struct judgement;

enum { NO_LAYER = -1 };

/* A tensor that both sides have. Its texts are borrowed from their graphs. */
struct retyped_tensor {
    const char *kind; /* "ffn_down"; a bias is "ffn_down.bias" */
    int layer;        /* 3, or NO_LAYER */
    const char *old_type, *new_type;
    double elements;
};

typedef VECTOR(struct retyped_tensor) retyped_list;

/* Empty unless both graphs, which may be NULL, list their tensors. Free its `items`. */
retyped_list quantisation_changes(const json_t *old_graph, const json_t *new_graph);

/* Add phrases such as "ffn_down in 30 layers went from Q8_0 to Q4_K", the most weights first. */
void quantisation_describe(const retyped_list *changes, string_list *phrases);

/* Give the few largest changes from the old side, if there is one, as the check's reasons. */
void quantisation_explain(struct judgement *judgement);

#endif
