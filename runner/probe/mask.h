/*
 * Which of a model's positions are padding, by its attention mask. An output's values can be
 * followed by this reply, as often as the mask needs:
 *   mask STRIDE LENGTH MARKS     see `struct spooled_output`
 */
#ifndef PERFGATE_RUNNER_PROBE_MASK_H
#define PERFGATE_RUNNER_PROBE_MASK_H

#include "base/buffer.h"
#include "runner/probe/shapes.h"

struct mask {
    struct shape shape;  /* batch and length */
    struct buffer marks; /* '0' for padding and '1' for a token; empty if there is no mask */
};

/* Keep an input's values if it is such a mask. Of two, padding is only what both hide. */
void mask_take(struct mask *mask, const struct model_input *input, struct tensor_values tensor);

/* Reply with it, if it hides any position and the output has values for each. */
void mask_report(const struct mask *mask, const char *name, const struct shape *output);

#endif
