#include "runner/probe/onnxruntime_api.h"

#include "base/memory.h"
#include "base/span.h"
#include "runner/probe/functions.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NEWER_MODEL                                                                             \
    "the model is newer than this ONNX Runtime; choose a newer runtime_version, or export the " \
    "model with an older opset and IR version"

/* The first that has every function below. */
enum { API_VERSION = 12 };

static const struct {
    size_t place, offset;
} functions[] = {
#define DESCRIBE_FUNCTION(place, result, name, ...) {place, offsetof(struct ort_api, name)},
    ORT_FUNCTIONS(DESCRIBE_FUNCTION)
#undef DESCRIBE_FUNCTION
};

struct ort_api ort;

struct ort_base {
    void *const *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
};

bool ort_api_open(const char *library, struct error *error)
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
    void *const *table =
        function_find(handle, "OrtGetApiBase", &get_base) ? get_base()->GetApi(API_VERSION) : NULL;
    if (!table)
        return fail_system(error,
                           "'%s' has no C API of ONNX Runtime 1.%d or later; use its "
                           "libonnxruntime.so",
                           library, API_VERSION);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        memcpy((char *)&ort + functions[i].offset, &table[functions[i].place], sizeof *table);
    const char *dot = strchr(get_base()->GetVersionString(), '.');
    ort.minor_version = dot ? (int)strtol(dot + 1, NULL, 10) : 0;
    function_find(handle, "OrtSessionOptionsAppendExecutionProvider_Nnapi", &ort.AppendNnapi);
    return true;
}

/* A next step for each failure to load that users often meet, by the words that mark it. */
static const char *const hints[][2] = {
    {"Protobuf parsing failed",
     "the file is not an ONNX model, or is cut short; export or download it again"},
    {"Unsupported model IR version", NEWER_MODEL},
    {"is under development", NEWER_MODEL},
    {"is not a registered function/op",
     "the model uses an operator that this ONNX Runtime lacks; choose a newer runtime_version, or "
     "export the model without custom operators"},
    {"Could not find an implementation for",
     "this ONNX Runtime has no kernel for that operator with those types; choose a newer "
     "runtime_version, or export or quantise the model with other types"},
};

/*
 * An exception names its C++ file, its function and any failed condition before the cause. Gives
 * where that cause starts, or `source` itself if none follows.
 */
static const char *skip_source(const char *source)
{
    struct span rest = span_of(source);
    if (!span_take_through(&rest, " was false. ") && span_take_through(&rest, "(")) {
        for (int depth = 1; depth > 0 && rest.length > 0; span_skip(&rest, 1))
            depth += (*rest.data == '(') - (*rest.data == ')');
    }
    return span_trim(rest).length > 0 ? rest.data : source;
}

bool ort_fail(const char *runtime, const char *action, const char *words, struct error *error)
{
    const char *hint = "";
    for (size_t i = 0; i < COUNT_OF(hints) && !*hint; i++)
        hint = strstr(words, hints[i][0]) ? hints[i][1] : "";
    const char *source = strstr(words, "/onnxruntime_src/");
    return fail_system(error, "%s could not %s: %.*s%.*s%s%s", runtime, action,
                       source ? (int)(source - words) : 0, words,
                       SPAN_ARGS(span_trim(span_of(source ? skip_source(source) : words))),
                       *hint ? "\n" : "", hint);
}

bool ort_check(struct ort_status *status, const char *action, struct error *error)
{
    if (!status)
        return true;
    ort_fail("ONNX Runtime", action, ort.GetErrorMessage(status), error);
    ort.ReleaseStatus(status);
    return false;
}

const char *ort_type_name(int type)
{
    static const char *const names[] = {"",       "float32", "uint8", "int8", "uint16",  "int16",
                                        "int32",  "int64",   "",      "bool", "float16", "float64",
                                        "uint32", "uint64",  "",      "",     "bfloat16"};
    return type >= 0 && (size_t)type < COUNT_OF(names) ? names[type] : "";
}
