/* The shapes of a model's outputs, and the one whose values are counted. Never call while timing.
 */
#ifndef PERFGATE_RUNNER_PROBE_OUTPUTS_H
#define PERFGATE_RUNNER_PROBE_OUTPUTS_H

#include "runner/probe/backend.h"

/* Reply with the shape of each tensor that the last inference gave. */
void outputs_report_shapes(const struct backend *backend, void *state);

/* After an inference: the position of the output with that name or position, or for "" the only
 * one. */
bool outputs_find(const struct backend *backend, void *state, const char *wanted, size_t *index,
                  struct error *error);

/* How many values it holds after the last inference. */
int64_t outputs_count_values(const struct backend *backend, void *state, size_t index);

#endif
