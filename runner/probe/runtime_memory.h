/* The part of the probe's memory that the runtime would hold whatever the model. */
#ifndef PERFGATE_RUNNER_PROBE_RUNTIME_MEMORY_H
#define PERFGATE_RUNNER_PROBE_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* For a back end, once its runtime has started and before it opens the model. Returns true. */
bool runtime_memory_mark(void);

/* What was allocated at the mark, and the libraries' pages that are resident now. 0 if unknown. */
int64_t runtime_memory_bytes(void);

/* What the machine and any container leave for a model, cached files included. May be INFINITY. */
double available_memory_bytes(void);

#endif
