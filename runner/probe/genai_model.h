/* Loads a model of ONNX Runtime GenAI, with the side's settings laid over its config. */
#ifndef PERFGATE_RUNNER_PROBE_GENAI_MODEL_H
#define PERFGATE_RUNNER_PROBE_GENAI_MODEL_H

#include "runner/probe/genai_api.h"
#include "runner/probe/settings.h"

bool genai_model_load(void **model, struct error *error);

#endif
