/*
 * A launch that shows the tensors inside a model (formats/inner/tensors.h). It takes the setting
 *   inner PART PARTS    show every PARTSth tensor from PART on, or all if that is as cheap
 * Each `run` then gives, in place of the outputs, one reply for each tensor, shown or not:
 *   tensor NAME NODE TYPE READS IS_OUTPUT COUNT SKETCH
 * READS is like "3,7". SKETCH is the bits of its floats in hexadecimal, or empty.
 */
#ifndef PERFGATE_RUNNER_PROBE_INNER_H
#define PERFGATE_RUNNER_PROBE_INNER_H

#include "formats/inner/tensors.h"
#include "runner/probe/backend.h"

/* Before a back end loads. If wanted, a .tflite file in the setting `model` becomes a copy. */
bool inner_replace_tflite(struct error *error);

/* The setting `model` with more outputs. It holds until the probe ends. */
bool inner_open_onnx_model(struct span *content, struct error *error);

/* For a back end that sees each tensor as it is computed, and keeps this list itself. */
inner_tensors *inner_seen(void);

/* After an inference. */
void inner_report(const struct backend *backend, void *state);

#endif
