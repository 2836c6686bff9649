/* ONNX Runtime's `session_options`. It stores any key in silence, so each is checked here. */
#ifndef PERFGATE_RUNNER_RUNTIMES_SESSION_OPTIONS_H
#define PERFGATE_RUNNER_RUNTIMES_SESSION_OPTIONS_H

#include "runner/launch/workload.h"

/* What can be told without the library. */
bool session_options_check(const struct config *config, const json_t *side, struct error *error);

/* Order each one set. Fails on a key that the side's library does not know. */
bool session_options_configure(struct workload *workload, struct error *error);

#endif
