/* The shapes with which a model is run. */
#ifndef PERFGATE_RUNNER_PROBE_SHAPES_H
#define PERFGATE_RUNNER_PROBE_SHAPES_H

#include "runner/probe/inputs.h"

/*
 * Settle an input's shape from the one that the model states, where a dynamic size is negative, and
 * report it. Only the first dimension, the batch, has a default: 1.
 */
bool shapes_settle(const char *name, const struct setting *request, struct shape *shape,
                   struct error *error);

/* As "1, 224, 224, 3". The caller frees it. */
char *shapes_text(const struct shape *shape);

/* `is_chosen` unless the model leaves no choice. */
void shapes_report(const char *name, const int32_t *sizes, size_t rank, bool is_chosen);

#endif
