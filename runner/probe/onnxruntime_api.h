/*
 * The part of ONNX Runtime's C API that the probe uses. Its wheel has no headers, but its table of
 * functions only ever grows, so each is known by its place there.
 */
#ifndef PERFGATE_RUNNER_PROBE_ONNXRUNTIME_API_H
#define PERFGATE_RUNNER_PROBE_ONNXRUNTIME_API_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* NULL is success. */
struct ort_status;

/* clang-format off */
#define ORT_FUNCTIONS(X)                                                                          \
    X(2, const char *, GetErrorMessage, const struct ort_status *)                                \
    X(3, struct ort_status *, CreateEnv, int, const char *, void **)                              \
    X(6, struct ort_status *, DisableTelemetryEvents, void *)                                     \
    X(7, struct ort_status *, CreateSession, void *, const char *, void *, void **)               \
    X(8, struct ort_status *, CreateSessionFromArray, void *, const void *, size_t, void *,       \
      void **)                                                                                    \
    X(9, struct ort_status *, Run, void *, void *, char *const *, void *const *, size_t,          \
      char *const *, size_t, void **)                                                             \
    X(10, struct ort_status *, CreateSessionOptions, void **)                                     \
    X(13, struct ort_status *, SetSessionExecutionMode, void *, int)                              \
    X(14, struct ort_status *, EnableProfiling, void *, const char *)                             \
    X(17, struct ort_status *, DisableMemPattern, void *)                                         \
    X(19, struct ort_status *, DisableCpuMemArena, void *)                                        \
    X(23, struct ort_status *, SetSessionGraphOptimizationLevel, void *, int)                     \
    X(24, struct ort_status *, SetIntraOpNumThreads, void *, int)                                 \
    X(25, struct ort_status *, SetInterOpNumThreads, void *, int)                                 \
    X(30, struct ort_status *, SessionGetInputCount, void *, size_t *)                            \
    X(31, struct ort_status *, SessionGetOutputCount, void *, size_t *)                           \
    X(33, struct ort_status *, SessionGetInputTypeInfo, void *, size_t, void **)                  \
    X(36, struct ort_status *, SessionGetInputName, void *, size_t, void *, char **)              \
    X(37, struct ort_status *, SessionGetOutputName, void *, size_t, void *, char **)             \
    X(48, struct ort_status *, CreateTensorAsOrtValue, void *, const int64_t *, size_t, int,      \
      void **)                                                                                    \
    X(50, struct ort_status *, IsTensor, void *, int *)                                           \
    X(51, struct ort_status *, GetTensorMutableData, void *, void **)                             \
    X(55, struct ort_status *, CastTypeInfoToTensorInfo, void *, void **)                         \
    X(60, struct ort_status *, GetTensorElementType, void *, int *)                               \
    X(61, struct ort_status *, GetDimensionsCount, void *, size_t *)                              \
    X(62, struct ort_status *, GetDimensions, void *, int64_t *, size_t)                          \
    X(63, struct ort_status *, GetSymbolicDimensions, void *, const char **, size_t)              \
    X(65, struct ort_status *, GetTensorTypeAndShape, void *, void **)                            \
    X(78, struct ort_status *, GetAllocatorWithDefaultOptions, void **)                           \
    X(93, void, ReleaseStatus, struct ort_status *)                                               \
    X(96, void, ReleaseValue, void *)                                                             \
    X(98, void, ReleaseTypeInfo, void *)                                                          \
    X(99, void, ReleaseTensorTypeAndShapeInfo, void *)                                            \
    X(110, struct ort_status *, SessionEndProfiling, void *, void *, char **)                     \
    X(130, struct ort_status *, AddSessionConfigEntry, void *, const char *, const char *)        \
    X(216, struct ort_status *, SessionOptionsAppendExecutionProvider, void *, const char *,      \
      const char *const *, const char *const *, size_t)
/* clang-format on */

extern struct ort_api {
#define DECLARE_ORT_FUNCTION(place, result, name, ...) result (*name)(__VA_ARGS__);
    ORT_FUNCTIONS(DECLARE_ORT_FUNCTION)
#undef DECLARE_ORT_FUNCTION
    /* NULL but in a build for Android. */
    struct ort_status *(*AppendNnapi)(void *options, uint32_t flags);
    int minor_version; /* 25 for 1.25.0 */
} ort;

enum { ORT_LOG_WARNINGS = 2 };

/* Load the library and fill `ort`, with its telemetry off. */
bool ort_api_open(const char *library, struct error *error);

/* Fail with "RUNTIME could not ACTION", ONNX Runtime's own words, and any known next step. */
bool ort_fail(const char *runtime, const char *action, const char *words, struct error *error);

/* For a status other than NULL, fail with "ONNX Runtime could not ACTION" and release it. */
bool ort_check(struct ort_status *status, const char *action, struct error *error);

/* As inputs.h names it, or "" for a type that it does not know. */
const char *ort_type_name(int type);

#endif
