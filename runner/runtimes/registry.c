#include "runner/runtimes/runtime.h"

#include "base/text.h"

const struct runtime *const runtimes[] = {&litert_runtime, &benchmark_model_runtime,
                                          &android_app_runtime, &command_runtime, NULL};

const struct runtime *runtime_named(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (text_same_word((*runtime)->name, name))
            return *runtime;
    }
    return NULL;
}

const struct runtime *runtime_of(const json_t *benchmark)
{
    const struct runtime *named = runtime_named(json_text(benchmark, "runtime"));
    if (named)
        return named;
    if (json_has(benchmark, "package"))
        return &android_app_runtime;
    return json_has(benchmark, "command") ? &command_runtime : &litert_runtime;
}
