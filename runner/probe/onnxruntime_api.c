#include "runner/probe/onnxruntime_api.h"

#include "base/memory.h"
#include "base/span.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The first that has every function below. */
enum { API_VERSION = 12 };

static const struct {
    size_t place, offset;
} functions[] = {
#define DESCRIBE_FUNCTION(place, result, name, ...) {place, offsetof(struct ort_api, name)},
    ORT_FUNCTIONS(DESCRIBE_FUNCTION)
#undef DESCRIBE_FUNCTION
};

struct ort_base {
    void *const *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
};

bool ort_api_open(struct ort_api *api, const char *library, struct error *error)
{
    /* Builds for Linux would otherwise upload usage data. */
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return fail_system(error,
                           "cannot load ONNX Runtime: %s; add a build for this machine with "
                           "'perfgate runtimes add onnxruntime'",
                           dlerror());
    const struct ort_base *(*get_base)(void);
    void *symbol = dlsym(handle, "OrtGetApiBase");
    memcpy(&get_base, &symbol, sizeof symbol);
    void *const *table = symbol ? get_base()->GetApi(API_VERSION) : NULL;
    if (!table)
        return fail_system(error,
                           "'%s' has no C API of ONNX Runtime 1.%d or later; use its "
                           "libonnxruntime.so",
                           library, API_VERSION);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        memcpy((char *)api + functions[i].offset, &table[functions[i].place], sizeof *table);
    const char *dot = strchr(get_base()->GetVersionString(), '.');
    api->minor_version = dot ? (int)strtol(dot + 1, NULL, 10) : 0;
    symbol = dlsym(handle, "OrtSessionOptionsAppendExecutionProvider_Nnapi");
    memcpy(&api->AppendNnapi, &symbol, sizeof symbol);
    return true;
}

bool ort_check(const struct ort_api *api, struct ort_status *status, const char *action,
               struct error *error)
{
    if (!status)
        return true;
    fail_system(error, "ONNX Runtime could not %s: %.*s", action,
                SPAN_ARGS(span_trim(span_of(api->GetErrorMessage(status)))));
    api->ReleaseStatus(status);
    return false;
}

const char *ort_type_name(int type)
{
    static const char *const names[] = {"",       "float32", "uint8", "int8", "uint16",  "int16",
                                        "int32",  "int64",   "",      "bool", "float16", "float64",
                                        "uint32", "uint64",  "",      "",     "bfloat16"};
    return type >= 0 && (size_t)type < COUNT_OF(names) ? names[type] : "";
}
