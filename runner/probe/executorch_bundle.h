/*
 * A bundled program: a .pte with the inputs of its test cases, which the wheel cannot load whole.
 */
#ifndef PERFGATE_RUNNER_PROBE_EXECUTORCH_BUNDLE_H
#define PERFGATE_RUNNER_PROBE_EXECUTORCH_BUNDLE_H

#include "base/error.h"
#include "runner/probe/inputs.h"

/* A path at which this process can read the .pte alone. The caller frees it. NULL on failure. */
char *bundle_program_path(const char *path, struct error *error);

/* Gives an input of the method's first test case, if `bundle` is one and has that tensor. */
bool bundle_input(struct span bundle, const char *method, size_t index, struct shape *shape,
                  struct span *data);

#endif
