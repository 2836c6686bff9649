/* The files of weights that a model keeps apart from its graph. */
#ifndef PERFGATE_RUNNER_RUNTIMES_WEIGHTS_H
#define PERFGATE_RUNNER_RUNTIMES_WEIGHTS_H

#include "runner/workload.h"

/*
 * Append their paths on the device, and add them to the model's size. On a phone the model moves
 * into their folder, where ONNX Runtime looks for them.
 */
bool weights_deliver(struct workload *workload, string_list *paths, struct error *error);

#endif
