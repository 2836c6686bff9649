#include "runner/probe/genai_api.h"

#include "base/memory.h"
#include "base/span.h"
#include "runner/probe/functions.h"
#include "runner/probe/onnxruntime_api.h"

#include <dlfcn.h>
#include <stdlib.h>

static const struct function functions[] = {
#define DESCRIBE_FUNCTION(result, name, ...) {"Oga" #name, offsetof(struct genai_api, name)},
    GENAI_FUNCTIONS(DESCRIBE_FUNCTION)
#undef DESCRIBE_FUNCTION
};

bool genai_api_open(struct genai_api *api, const char *library, const char *onnxruntime,
                    struct error *error)
{
    /*
     * GenAI would go on in silence with any other ONNX Runtime if it could not load this one. The
     * variable that this sets against telemetry holds for both.
     */
    struct ort_api below;
    if (!ort_api_open(&below, onnxruntime, error))
        return false;
    api->onnxruntime_minor = below.minor_version;
    setenv("ORT_LIB_PATH", onnxruntime, 1);
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return fail_system(error,
                           "cannot load ONNX Runtime GenAI: %s; add a build for this machine with "
                           "'perfgate runtimes add onnxruntime-genai'",
                           dlerror());
    const char *missing = functions_find(handle, functions, COUNT_OF(functions), api);
    if (missing)
        return fail_system(error, "'%s' has no %s; use a recent libonnxruntime-genai.so", library,
                           missing);
    void *symbol = dlsym(handle, "OgaGenerator_SnapshotState");
    memcpy(&api->Generator_SnapshotState, &symbol, sizeof symbol);
    return true;
}

bool genai_check(const struct genai_api *api, struct oga_result *result, const char *action,
                 struct error *error)
{
    if (result)
        ort_fail("ONNX Runtime GenAI", action, api->ResultGetError(result), error);
    return genai_succeeds(api, result);
}

bool genai_succeeds(const struct genai_api *api, struct oga_result *result)
{
    if (result)
        api->DestroyResult(result);
    return !result;
}
