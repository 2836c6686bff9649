/*
 * A C face for ExecuTorch, which has none, and whose C++ changes with each version. So bridge.cpp
 * is compiled against each wheel as it is added. One process runs one method.
 */
#ifndef PERFGATE_RUNNER_PROBE_EXECUTORCH_BRIDGE_BRIDGE_H
#define PERFGATE_RUNNER_PROBE_EXECUTORCH_BRIDGE_BRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BRIDGE_SYMBOL "perfgate_bridge"

struct bridge_tensor {
    int type; /* ExecuTorch's ScalarType */
    size_t rank;
    const int32_t *sizes;
    void *data;
    size_t bytes;
};

/* Each uint32_t that is returned is ExecuTorch's error code, 0 for none. */
struct bridge {
    uint32_t (*open)(const char *program, const char *const *weights, size_t weights_count,
                     uint32_t threads, bool with_tracer);
    /* NULL past the last. */
    const char *(*method_name)(size_t index);
    /* The first that the method needs and the wheel lacks, or NULL. */
    const char *(*missing_backend)(const char *method);
    uint32_t (*load_method)(const char *method);

    size_t (*input_count)(void);
    /* Its largest shape, and no data. False for a scalar, which keeps its value from the export. */
    bool (*describe_input)(size_t index, struct bridge_tensor *tensor);
    /* Borrows the data for good. The rank must be the model's. */
    uint32_t (*give_input)(size_t index, const struct bridge_tensor *tensor);

    /* Copy the inputs in, since the last run may have used their memory, and run. */
    uint32_t (*execute)(void);

    size_t (*output_count)(void);
    /* False for one that is no tensor. */
    bool (*output)(size_t index, struct bridge_tensor *tensor);

    /* The ETDump of all since the last call, which the caller frees; or NULL. */
    void *(*take_dump)(size_t *bytes);
};

#endif
