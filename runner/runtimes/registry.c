#include "runner/runtimes/runtime.h"

#include "base/text.h"

#include <strings.h>

const struct runtime *const runtimes[] = {
    &litert_runtime,      &executorch_runtime, &onnxruntime_runtime, &benchmark_model_runtime,
    &android_app_runtime, &command_runtime,    &static_runtime,      NULL};

const struct runtime *runtime_named(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (text_same_word((*runtime)->name, name))
            return *runtime;
    }
    return NULL;
}

static const struct runtime *runtime_of_model(const json_t *model)
{
    const char *place = json_text(model, json_has(model, "url") ? "url" : "path");
    size_t length = json_has(model, "url") ? strcspn(place, "?#") : strlen(place);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        struct span suffixes =
            span_of((*runtime)->model_suffixes ? (*runtime)->model_suffixes : "");
        for (struct span suffix; span_take_word(&suffixes, &suffix);) {
            if (length >= suffix.length &&
                strncasecmp(place + length - suffix.length, suffix.data, suffix.length) == 0)
                return *runtime;
        }
    }
    return &litert_runtime;
}

static const struct runtime *named_or_implied(const json_t *benchmark)
{
    const struct runtime *named = runtime_named(json_text(benchmark, "runtime"));
    const json_t *model = json_object_get(benchmark, "model");
    if (named)
        return named;
    if (json_has(benchmark, "package"))
        return &android_app_runtime;
    if (json_has(benchmark, "command"))
        return &command_runtime;
    return runtime_of_model(json_is_array(model) ? json_array_get(model, 0) : model);
}

const struct runtime *runtime_of(const json_t *benchmark)
{
    const struct runtime *runtime = named_or_implied(benchmark);
    return runtime == &executorch_runtime && json_has(benchmark, "program")
               ? &executor_runner_runtime
               : runtime;
}
