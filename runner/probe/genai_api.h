/* The part of ONNX Runtime GenAI's C API that the probe uses. All its handles are opaque. */
#ifndef PERFGATE_RUNNER_PROBE_GENAI_API_H
#define PERFGATE_RUNNER_PROBE_GENAI_API_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* NULL is success. */
struct oga_result;

/* Each is exported with the prefix Oga. */
/* clang-format off */
#define GENAI_FUNCTIONS(X)                                                                        \
    X(const char *, ResultGetError, const struct oga_result *)                                    \
    X(void, DestroyResult, struct oga_result *)                                                   \
    X(struct oga_result *, CreateConfig, const char *, void **)                                   \
    X(struct oga_result *, ConfigOverlay, void *, const char *)                                   \
    X(struct oga_result *, ConfigClearProviders, void *)                                          \
    X(struct oga_result *, ConfigAppendProvider, void *, const char *)                            \
    X(struct oga_result *, ConfigSetProviderOption, void *, const char *, const char *,           \
      const char *)                                                                               \
    X(struct oga_result *, CreateModelFromConfig, void *, void **)                                \
    X(struct oga_result *, CreateGeneratorParams, void *, void **)                                \
    X(struct oga_result *, GeneratorParamsSetSearchNumber, void *, const char *, double)          \
    X(struct oga_result *, CreateGenerator, void *, void *, void **)                              \
    X(void, DestroyGenerator, void *)                                                             \
    X(struct oga_result *, Generator_AppendTokens, void *, const int32_t *, size_t)               \
    X(struct oga_result *, Generator_GenerateNextToken, void *)                                   \
    X(struct oga_result *, Generator_RewindTo, void *, size_t)                                    \
    X(size_t, Generator_GetSequenceCount, void *, size_t)                                         \
    X(struct oga_result *, Generator_GetOutput, void *, const char *, void **)                    \
    X(struct oga_result *, Generator_SetRuntimeOption, void *, const char *, const char *)        \
    X(struct oga_result *, Generator_GetLogits, void *, void **)                                  \
    X(struct oga_result *, TensorGetData, void *, void **)                                        \
    X(struct oga_result *, TensorGetType, void *, int *)                                          \
    X(struct oga_result *, TensorGetShapeRank, void *, size_t *)                                  \
    X(struct oga_result *, TensorGetShape, void *, int64_t *, size_t)                             \
    X(void, DestroyTensor, void *)                                                                \
    X(struct oga_result *, CreateTokenizer, void *, void **)                                      \
    X(struct oga_result *, CreateSequences, void **)                                              \
    X(struct oga_result *, TokenizerEncode, void *, const char *, void *)                         \
    X(void, DestroySequences, void *)
/* clang-format on */

extern struct genai_api {
#define DECLARE_GENAI_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
    GENAI_FUNCTIONS(DECLARE_GENAI_FUNCTION)
#undef DECLARE_GENAI_FUNCTION
    struct oga_result *(*Generator_SnapshotState)(void *generator); /* NULL in older versions */
} oga;

/* Load the library on that very ONNX Runtime and fill `oga`, with the telemetry of both off. */
bool genai_api_open(const char *library, const char *onnxruntime, struct error *error);

/* For a result other than NULL, fail with "ONNX Runtime GenAI could not ACTION" and release it. */
bool genai_check(struct oga_result *result, const char *action, struct error *error);

/* The same where a failure is only an answer. */
bool genai_succeeds(struct oga_result *result);

#endif
