/* The files in which an ONNX model keeps its external data. */
#ifndef PERFGATE_ANALYZERS_MODELS_ONNX_WEIGHTS_H
#define PERFGATE_ANALYZERS_MODELS_ONNX_WEIGHTS_H

#include "base/json.h"

/*
 * From each file's name, relative to the model's folder, to the bytes that the model expects in
 * it at least. Empty for a file that is no ONNX model, or cannot be read.
 */
json_t *onnx_list_weights(const char *model_path);

#endif
