/* The settings without which a model's generated inputs would make no sense. */
#ifndef PERFGATE_WORKFLOW_SUGGESTIONS_H
#define PERFGATE_WORKFLOW_SUGGESTIONS_H

#include "workflow/given_model.h"

/*
 * A new object with those of the benchmark keys `dims`, `inputs` and `per_output` that its graph,
 * and a JSON file beside it, call for. A dimension that only the user can size is null in `dims`.
 * `why` has a few words for each of the inputs.
 */
json_t *suggestions_for(const struct given_model *model);

/* Keep only what suits the other side's model too. */
void suggestions_narrow(json_t *suggestions, const json_t *others);

/* The name of a dimension of one of a graph's inputs, or "". */
const char *input_dimension_name(const json_t *input, size_t axis);

#endif
