/* A model's outputs: their shapes, their values, and the one that is counted. None is timed. */
#ifndef PERFGATE_RUNNER_PROBE_OUTPUTS_H
#define PERFGATE_RUNNER_PROBE_OUTPUTS_H

#include "runner/probe/backend.h"

/* Describe one output, with its values if they can be had. False past the last. */
bool outputs_read(const struct backend *backend, void *state, size_t index, struct output *output);

/* A language model's one output. `logits` may be NULL. */
struct output outputs_of_logits(const float *logits, int32_t count);

/* Reply with the shape of each tensor that the last inference gave. */
void outputs_report_shapes(const struct backend *backend, void *state);

/* Reply with the values of each output that has any. */
void outputs_report_values(const struct backend *backend, void *state);

/* The tokens of one inference. */
struct text_place {
    size_t position, count;
};

/*
 * Language models are compared on one text, whatever their runtime. Its first inference takes as
 * many tokens as the setting `first_tokens` says, and each later one the next token. This moves
 * from {0} to the next inference's, or is false without that setting.
 */
bool outputs_continue_text(struct text_place *place);
int32_t outputs_token(size_t position, int32_t vocabulary_size);

/* After an inference: the position of the output with that name or position, or for "" the only
 * one. */
bool outputs_find(const struct backend *backend, void *state, const char *wanted, size_t *index,
                  struct error *error);

/* How many values it holds after the last inference. */
int64_t outputs_count_values(const struct backend *backend, void *state, size_t index);

#endif
