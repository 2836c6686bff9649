#include "runner/probe/litert_api.h"

#include "base/memory.h"
#include "runner/probe/functions.h"

#include <dlfcn.h>

static const struct function functions[] = {
#define DESCRIBE_FUNCTION(name, ...) {"LiteRt" #name, offsetof(struct litert_api, name)},
    LITERT_FUNCTIONS(DESCRIBE_FUNCTION)
#undef DESCRIBE_FUNCTION
};

struct litert_api litert;

bool litert_api_open(const char *library, struct error *error)
{
    /* Global, because the GPU plug-in calls back into it. */
    litert.library = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    if (!litert.library)
        return fail_system(error,
                           "cannot load LiteRT: %s; add a build for this machine with "
                           "'perfgate runtimes add litert'",
                           dlerror());
    const char *missing = functions_find(litert.library, functions, COUNT_OF(functions), &litert);
    return !missing || fail_system(error,
                                   "'%s' has no %s; use libLiteRt.so from LiteRT 2.1.6 or later, "
                                   "or for a classic TFLite library set runtime: tflite",
                                   library, missing);
}

static const char *status_meaning(int status)
{
    switch (status) {
    case 1:
        return "invalid argument";
    case 2:
        return "out of memory; free some, or use smaller inputs";
    case 3:
        return "runtime failure";
    case 5:
        return "unsupported; try a newer runtime_version, or another delegate";
    case 500:
        return "unreadable file, or a LiteRT before 2.1.6; check the model's path and the library";
    case 501:
        return "not a valid .tflite file; export or download it again";
    case 504:
        return "compilation failed; try another delegate, or a newer runtime_version";
    default:
        return "LiteRT's header litert_common.h explains this status";
    }
}

bool litert_check(int status, const char *action, struct error *error)
{
    return status == 0 || fail_system(error, "LiteRT could not %s (status %d: %s)", action, status,
                                      status_meaning(status));
}

const char *litert_type_name(int element_type)
{
    static const char *const names[] = {
        [1] = "float32", [2] = "int32",   [3] = "uint8",     [4] = "int64",    [6] = "bool",
        [7] = "int16",   [9] = "int8",    [10] = "float16",  [11] = "float64", [13] = "uint64",
        [16] = "uint32", [17] = "uint16", [19] = "bfloat16",
    };
    bool known = element_type >= 0 && element_type < (int)COUNT_OF(names) && names[element_type];
    return known ? names[element_type] : "another type";
}
