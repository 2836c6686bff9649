#include "runner/probe/tflite_api.h"

#include "base/memory.h"
#include "runner/probe/functions.h"

#include <dlfcn.h>

#define DESCRIBE_FUNCTION(result, name, ...) {"TfLite" #name, offsetof(struct tflite_api, name)},
static const struct function required[] = {TFLITE_FUNCTIONS(DESCRIBE_FUNCTION)},
                             for_signatures[] = {TFLITE_SIGNATURE_FUNCTIONS(DESCRIBE_FUNCTION)};

struct tflite_api tflite;

bool tflite_api_open(const char *library, struct error *error)
{
    /* Global, because a delegate may call back into it. */
    tflite.library = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    if (!tflite.library)
        return fail_system(error,
                           "cannot load TFLite: %s; name a build for this device under 'library:'",
                           dlerror());
    function_find(tflite.library, "TfLiteInterpreterOptionsSetTelemetryProfiler",
                  &tflite.set_profiler);
    tflite.has_signatures =
        !functions_find(tflite.library, for_signatures, COUNT_OF(for_signatures), &tflite);
    const char *missing = functions_find(tflite.library, required, COUNT_OF(required), &tflite);
    return !missing || fail_system(error,
                                   "'%s' has no %s; give a library with TFLite's C API, such as "
                                   "libtensorflowlite_c.so",
                                   library, missing);
}
