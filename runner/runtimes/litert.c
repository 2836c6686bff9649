#include "runner/runtimes/litert.h"

#include "base/file.h"
#include "runner/config/sides.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/library.h"

#include <stdlib.h>

#define DISPATCH_LIBRARY "libLiteRtDispatch"
#define COMPILER_LIBRARY "libLiteRtCompilerPlugin"

static const char *const plug_ins[] = {"*Accelerator*.so", NULL};

static const struct android_package android = {
    .group = "com.google.ai.edge.litert",
    .artifact = "litert",
    .gpu_artifact = "litert-gpu",
    .gpu_since = "2.3.0",
    .wheel = "litert-lm-api",
    .wheel_version = "0.18.1",
    .in_wheel = "litert_lm/liblitert-lm.so",
    .wheel_mark = "litert_lm",
};

static const struct runtime_package package = {
    .name = "ai-edge-litert",
    .oldest = "2.1.6",
    .newest = "2.4.1",
    .library = "libLiteRt.so",
    .in_wheel = "libLiteRt.so",
    .companions = plug_ins,
    .on_android = "the wheels are for Linux, so add the Android library with 'perfgate runtimes "
                  "add litert-VERSION.aar', or set PERFGATE_MAVEN to a Maven repository's address",
    .android = &android,
};

/* The first of the side's `files` whose name starts so, or NULL. */
static const char *listed_file(const json_t *side, const char *start)
{
    const json_t *files = json_object_get(side, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (span_starts_with(span_of(path_name(json_text_at(files, i))), start))
            return json_text_at(files, i);
    }
    return NULL;
}

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    return !json_text_is(side, "delegate", "npu") || listed_file(side, DISPATCH_LIBRARY) ||
           config_fail(config, json_object_get(side, "delegate"), error,
                       "delegate: npu needs the NPU vendor's " DISPATCH_LIBRARY
                       "_*.so; list that library, and the libraries that it loads, under files");
}

static void set_npu_folder(struct workload *workload, const char *key, const char *start)
{
    const char *path = listed_file(workload->side, start);
    char *folder = path_parent(path ? path : listed_file(workload->side, DISPATCH_LIBRARY));
    workload_set(workload, key,
                 workload->device->target->is_remote ? workload->files_folder : folder);
    free(folder);
}

bool litert_configure_model(struct workload *workload, struct error *error)
{
    const json_t *side = workload->side;
    const char *delegate = side_delegate(side);
    workload_set(workload, "model", workload->model_there);
    workload_set(workload, "delegate", delegate);
    workload_set(workload, "signature", json_text(side, "signature"));
    workload_set_number(workload, "threads", side_threads(side));
    workload->hides_stranded_nodes = !delegate_stays_on_cpu(delegate);
    return inputs_configure(workload, error);
}

static bool configure(struct workload *workload, struct error *error)
{
    const char *delegate = side_delegate(workload->side);
    if (!library_configure(workload, strcmp(delegate, "gpu") == 0, error))
        return false;
    if (strcmp(delegate, "none") == 0)
        workload_set(workload, "builtin_kernels", "1");
    if (strcmp(delegate, "npu") == 0) {
        set_npu_folder(workload, "dispatch_folder", DISPATCH_LIBRARY);
        set_npu_folder(workload, "compiler_folder", COMPILER_LIBRARY);
    }
    return litert_configure_model(workload, error);
}

const struct runtime litert_runtime = {
    .name = "litert",
    .required_key = "model",
    .model_suffixes = ".tflite",
    .keys =
        "library runtime_version delegate files signature inputs samples dims seed rate per_output",
    .delegates = "xnnpack gpu npu none",
    .default_delegate = "xnnpack",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .package = &package,
    .check = check,
    .configure = configure,
};
