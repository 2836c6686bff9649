/* The files of weights that a model keeps apart from its graph. */
#ifndef PERFGATE_RUNNER_RUNTIMES_WEIGHTS_H
#define PERFGATE_RUNNER_RUNTIMES_WEIGHTS_H

#include "runner/launch/workload.h"

/* Add the files that each local model names to its side's `weights`. Fails if one is missing. */
bool weights_complete(struct plan *plan, struct error *error);

/* The same for one case. `known` is an object that spares reading a model twice. */
bool weights_complete_case(struct plan_case *planned, json_t *known, struct error *error);

/* Fails for a downloaded model whose weights lie apart and are not listed. */
bool weights_check_download(const struct workload *workload, weights_lister *list,
                            struct error *error);

/*
 * Append their paths on the device, unless `paths` is NULL, and add them to the model's size. On a
 * phone the model moves into their folder, where ONNX Runtime looks for them.
 */
bool weights_deliver(struct workload *workload, string_list *paths, struct error *error);

#endif
