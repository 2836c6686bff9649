/* ONNX Runtime GenAI runs on an ONNX Runtime, which the key `onnxruntime` chooses. */
#ifndef PERFGATE_RUNNER_RUNTIMES_GENAI_H
#define PERFGATE_RUNNER_RUNTIMES_GENAI_H

#include "runner/runtimes/runtime.h"

/* A new side that stands for that ONNX Runtime. NULL if the side's runtime needs none. */
json_t *genai_onnxruntime_side(const json_t *side);

#endif
