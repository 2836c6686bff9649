#include "runner/probe/genai_api.h"

#include "base/memory.h"
#include "runner/probe/functions.h"
#include "runner/probe/onnxruntime_api.h"

#include <dlfcn.h>
#include <stdlib.h>

static const struct function functions[] = {
#define DESCRIBE_FUNCTION(result, name, ...) {"Oga" #name, offsetof(struct genai_api, name)},
    GENAI_FUNCTIONS(DESCRIBE_FUNCTION)
#undef DESCRIBE_FUNCTION
};

struct genai_api oga;

bool genai_api_open(const char *library, const char *onnxruntime, struct error *error)
{
    /*
     * GenAI would go on in silence with any other ONNX Runtime if it could not load this one. The
     * variable that this sets against telemetry holds for both.
     */
    if (!ort_api_open(onnxruntime, error))
        return false;
    setenv("ORT_LIB_PATH", onnxruntime, 1);
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return fail_system(error,
                           "cannot load ONNX Runtime GenAI: %s; add a build for this machine with "
                           "'perfgate runtimes add onnxruntime-genai'",
                           dlerror());
    const char *missing = functions_find(handle, functions, COUNT_OF(functions), &oga);
    function_find(handle, "OgaGenerator_SnapshotState", &oga.Generator_SnapshotState);
    return !missing || fail_system(error, "'%s' has no %s; use a recent libonnxruntime-genai.so",
                                   library, missing);
}

bool genai_check(struct oga_result *result, const char *action, struct error *error)
{
    if (result)
        ort_fail("ONNX Runtime GenAI", action, oga.ResultGetError(result), error);
    return genai_succeeds(result);
}

bool genai_succeeds(struct oga_result *result)
{
    if (result)
        oga.DestroyResult(result);
    return !result;
}
