/* The part of TFLite's classic C API that the probe uses, as it is in every 2.x. */
#ifndef PERFGATE_RUNNER_PROBE_TFLITE_API_H
#define PERFGATE_RUNNER_PROBE_TFLITE_API_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { TFLITE_OPERATOR_DELEGATE = 51, TFLITE_OPERATOR_NONE = 127, TFLITE_OPERATOR_COMPOSITE = 206 };
enum { TFLITE_ALLOWS_DYNAMIC_TENSORS = 1, TFLITE_PROFILES_ITSELF = 4 };

/* Of TFLite's own structs, these have the leading members, after which later versions add more. */

struct tflite_integers {
    int count;
    int items[];
};

struct tflite_registration {
    void *functions[5];
    int32_t code;
    const char *custom_name;
};

struct tflite_node {
    void *tensors[4], *user_data;
    /* For a delegate's partition. */
    const struct {
        void *delegate;
        const struct tflite_integers *nodes;
    } * replaced;
    const void *custom_data;
    int custom_data_size;
    struct tflite_delegate *delegate;
};

struct tflite_context {
    size_t tensor_count;
    int (*get_plan)(struct tflite_context *, struct tflite_integers **);
    void *others[5];
    int (*get_node)(struct tflite_context *, int, struct tflite_node **,
                    struct tflite_registration **);
};

struct tflite_delegate {
    void *data;
    int (*prepare)(struct tflite_context *, struct tflite_delegate *);
    void *buffer_functions[3];
    int64_t flags;
    void *opaque_builder;
};

struct tflite_quantisation {
    float scale;
    int32_t zero_point;
};

/* Each stands for TfLite<name>. Where an int is a status, 0 is success. */
#define TFLITE_FUNCTIONS(X)                                                     \
    X(void *, InterpreterCreate, void *, void *)                                \
    X(const char *, Version, void)                                              \
    X(void *, ModelCreateFromFile, const char *)                                \
    X(void *, InterpreterOptionsCreate, void)                                   \
    X(void, InterpreterOptionsDelete, void *)                                   \
    X(void, InterpreterOptionsSetNumThreads, void *, int32_t)                   \
    X(void, InterpreterOptionsAddDelegate, void *, void *)                      \
    X(int, InterpreterResizeInputTensor, void *, int32_t, const int *, int32_t) \
    X(int, InterpreterAllocateTensors, void *)                                  \
    X(int, InterpreterInvoke, void *)                                           \
    X(void *, InterpreterGetInputTensor, void *, int32_t)                       \
    X(void *, InterpreterGetOutputTensor, void *, int32_t)                      \
    X(int, TensorType, void *)                                                  \
    X(int32_t, TensorNumDims, void *)                                           \
    X(int32_t, TensorDim, void *, int32_t)                                      \
    X(size_t, TensorByteSize, void *)                                           \
    X(void *, TensorData, void *)                                               \
    X(struct tflite_quantisation, TensorQuantizationParams, void *)

/* A library has all of these or none. */
#define TFLITE_SIGNATURE_FUNCTIONS(X)                                                    \
    X(void *, InterpreterGetSignatureRunner, void *, const char *)                       \
    X(int, SignatureRunnerResizeInputTensor, void *, const char *, const int *, int32_t) \
    X(int, SignatureRunnerAllocateTensors, void *)                                       \
    X(int, SignatureRunnerInvoke, void *)                                                \
    X(void *, SignatureRunnerGetInputTensor, void *, const char *)                       \
    X(void *, SignatureRunnerGetOutputTensor, void *, const char *)

extern struct tflite_api {
    void *library;
    bool has_signatures;
#define DECLARE_FUNCTION(result, name, ...) result (*(name))(__VA_ARGS__);
    TFLITE_FUNCTIONS(DECLARE_FUNCTION)
    TFLITE_SIGNATURE_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
    void (*set_profiler)(void *options, void *profiler); /* NULL if the library has none */
} tflite;

/* Load the library and fill `tflite`, for the life of the process. */
bool tflite_api_open(const char *library, struct error *error);

#endif
