/*
 * A C face for ExecuTorch, which has none, as of 1.5.0 and 1.6.0. One process runs one method.
 * Each uint32_t that is returned is ExecuTorch's error code, 0 for none.
 */
#ifndef PERFGATE_RUNNER_PROBE_EXECUTORCH_API_H
#define PERFGATE_RUNNER_PROBE_EXECUTORCH_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A code of our own: this version keeps its values in another form. */
enum { EXECUTORCH_UNKNOWN_LAYOUT = 0x1000 };

struct executorch_tensor {
    int type; /* ExecuTorch's ScalarType */
    size_t rank;
    const int32_t *sizes;
    void *data;
    size_t bytes;
    bool is_dynamic; /* its sizes may be smaller */
};

/* Load libexecutorch.so and its parts from the same folder. NULL, or else what went wrong. */
const char *executorch_link(const char *library);

/* Borrows the weights' paths for good. */
uint32_t executorch_open(const char *program, const char *const *weights, size_t weights_count,
                         uint32_t threads, bool with_tracer);

/* In the order of their names. NULL past the last. */
const char *executorch_method_name(size_t index);

/* The first that the method needs and the wheel lacks, or NULL. */
const char *executorch_missing_backend(const char *method);

uint32_t executorch_load_method(const char *method);

size_t executorch_input_count(void);

/*
 * Its largest shape, until it is given. False for a scalar, which keeps its value from the export.
 */
bool executorch_describe_input(size_t index, struct executorch_tensor *tensor);

/* Borrows the data until the next call for that input. The rank must be the model's. */
uint32_t executorch_give_input(size_t index, const struct executorch_tensor *tensor);

/* Copy the inputs in, since the last run may have used their memory, and run. */
uint32_t executorch_execute(void);

size_t executorch_output_count(void);

/* False for one that is no tensor. */
bool executorch_output(size_t index, struct executorch_tensor *tensor);

/* The ETDump of all since the last call, which the caller frees; or NULL. Needs the tracer. */
void *executorch_take_dump(size_t *bytes);

#endif
