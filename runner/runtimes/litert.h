/* What LiteRT and the classic TFLite are told alike. */
#ifndef PERFGATE_RUNNER_RUNTIMES_LITERT_H
#define PERFGATE_RUNNER_RUNTIMES_LITERT_H

#include "runner/launch/workload.h"

/* Order the model, its signature and its inputs, the delegate and the threads. */
bool litert_configure_model(struct workload *workload, struct error *error);

#endif
