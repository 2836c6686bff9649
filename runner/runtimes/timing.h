/* The `timing` key: where a command's or an app's own times are found. */
#ifndef PERFGATE_RUNNER_RUNTIMES_TIMING_H
#define PERFGATE_RUNNER_RUNTIMES_TIMING_H

#include "runner/launch/workload.h"

/* `timing` may be NULL. */
bool timing_check(const struct config *config, const json_t *timing, bool may_be_section,
                  struct error *error);

/* Compile the pattern, if there is one. */
bool timing_configure(struct workload *workload, struct error *error);

#endif
