/* The part of LiteRT's CompiledModel C API that the probe calls, as of 2.1.6 to 2.4.1. */
#ifndef PERFGATE_RUNNER_PROBE_LITERT_API_H
#define PERFGATE_RUNNER_PROBE_LITERT_API_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { LITERT_CPU = 1, LITERT_GPU = 2, LITERT_NPU = 4 };
enum { LITERT_LOCK_READ = 0, LITERT_LOCK_WRITE = 1 };
enum {
    LITERT_OPTION_COMPILER_FOLDER = 0,
    LITERT_OPTION_DISPATCH_FOLDER = 1,
    LITERT_OPTION_LIBRARY_FOLDER = 22,
};
enum { LITERT_VALUE_STRING = 8, LITERT_PER_TENSOR = 1 };
enum { LITERT_EVENT_OPERATOR = 2, LITERT_EVENT_DELEGATE_OPERATOR = 4, LITERT_EVENT_KERNEL = 8 };

struct litert_environment_option {
    int tag;
    struct {
        int type;
        union {
            const char *text;
            int64_t integer;
        };
    } value;
};

struct litert_layout {
    unsigned rank : 7;
    unsigned has_strides : 1;
    int32_t dimensions[8];
    uint32_t strides[8];
};

struct litert_tensor_type {
    int element_type;
    struct litert_layout layout;
};

struct litert_quantisation {
    float scale;
    int64_t zero_point;
};

struct litert_event {
    const char *tag;
    int type;
    uint64_t start_us; /* CLOCK_MONOTONIC; 0 for a delegate's kernels */
    uint64_t elapsed_us;
    size_t memory[6];
    int64_t node; /* for a kernel, its position in the partition */
    int64_t subgraph;
    int source;
};

/* Each stands for LiteRt<name>, takes opaque handles, and returns 0 or a status. */
#define LITERT_FUNCTIONS(X)                                                                      \
    X(CreateEnvironment, int, const struct litert_environment_option *, void **)                 \
    X(CreateModelFromFile, void *, const char *, void **)                                        \
    X(CreateOptions, void **)                                                                    \
    X(SetOptionsHardwareAccelerators, void *, int)                                               \
    X(CreateOpaqueOptions, const char *, void *, void (*)(void *), void **)                      \
    X(AddOpaqueOptions, void *, void *)                                                          \
    X(CreateCompiledModel, void *, void *, void *, void **)                                      \
    X(GetModelMetadata, void *, const char *, const void **, size_t *)                           \
    X(GetNumModelSignatures, void *, size_t *)                                                   \
    X(GetModelSignature, void *, size_t, void **)                                                \
    X(GetSignatureKey, void *, const char **)                                                    \
    X(GetSignatureSubgraph, void *, void **)                                                     \
    X(GetModelSubgraph, void *, size_t, void **)                                                 \
    X(GetOpCode, void *, int *)                                                                  \
    X(GetNumSubgraphOps, void *, size_t *)                                                       \
    X(GetSubgraphOp, void *, size_t, void **)                                                    \
    X(GetCustomCode, void *, const char **)                                                      \
    X(GetNumSignatureInputs, void *, size_t *)                                                   \
    X(GetNumSignatureOutputs, void *, size_t *)                                                  \
    X(GetSignatureInputName, void *, size_t, const char **)                                      \
    X(GetSignatureInputTensorByIndex, void *, size_t, void **)                                   \
    X(GetSignatureOutputTensorByIndex, void *, size_t, void **)                                  \
    X(GetRankedTensorType, void *, struct litert_tensor_type *)                                  \
    X(GetQuantizationTypeId, void *, int *)                                                      \
    X(GetPerTensorQuantization, void *, struct litert_quantisation *)                            \
    X(CompiledModelResizeInputTensorNonStrict, void *, size_t, size_t, const int *, size_t)      \
    X(GetCompiledModelInputTensorLayout, void *, size_t, size_t, struct litert_layout *)         \
    X(GetCompiledModelOutputTensorLayouts, void *, size_t, size_t, struct litert_layout *, bool) \
    X(GetCompiledModelInputBufferRequirements, void *, size_t, size_t, void **)                  \
    X(GetCompiledModelOutputBufferRequirements, void *, size_t, size_t, void **)                 \
    X(CreateManagedTensorBufferFromRequirements, void *, const struct litert_tensor_type *,      \
      void *, void **)                                                                           \
    X(GetTensorBufferPackedSize, void *, size_t *)                                               \
    X(DestroyTensorBuffer, void *) /* this one returns nothing */                                \
    X(LockTensorBuffer, void *, void **, int)                                                    \
    X(UnlockTensorBuffer, void *)                                                                \
    X(RunCompiledModel, void *, size_t, size_t, void **, size_t, void **)                        \
    X(CompiledModelGetProfiler, void *, void **)                                                 \
    X(StartProfiler, void *)                                                                     \
    X(GetNumProfilerEvents, void *, int *)                                                       \
    X(GetProfilerEvents, void *, int, struct litert_event *)

extern struct litert_api {
    void *library;
#define DECLARE_FUNCTION(name, ...) int (*(name))(__VA_ARGS__);
    LITERT_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} litert;

/* Load the library and fill `litert`, for the life of the process. */
bool litert_api_open(const char *library, struct error *error);

/* True for status 0. Otherwise fails with "LiteRT could not <action>" and what the status means. */
bool litert_check(int status, const char *action, struct error *error);

/* The type's name as in inputs.h, or "another type". */
const char *litert_type_name(int element_type);

#endif
