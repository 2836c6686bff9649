/* What ONNX Runtime is told alike, alone and under GenAI. */
#ifndef PERFGATE_RUNNER_RUNTIMES_ONNXRUNTIME_H
#define PERFGATE_RUNNER_RUNTIMES_ONNXRUNTIME_H

#include "runner/launch/workload.h"

/* Order the provider that the side's delegate stands for, with its provider_options. */
void onnxruntime_set_provider(struct workload *workload);

#endif
