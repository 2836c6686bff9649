#include "runner/config/sides.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/library.h"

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

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *side = workload->side;
    const char *delegate = side_delegate(side);
    if (!library_configure(workload, strcmp(delegate, "gpu") == 0, error))
        return false;
    workload_set(workload, "model", workload->model_there);
    workload_set(workload, "delegate", delegate);
    workload_set(workload, "signature", json_text(side, "signature"));
    workload_set_number(workload, "threads", side_threads(side));
    workload_set_number(workload, "seed", json_number(side, "seed"));
    if (strcmp(delegate, "none") == 0)
        workload_set(workload, "builtin_kernels", "1");
    workload->hides_stranded_nodes = strcmp(delegate, "gpu") == 0;
    return inputs_configure(workload, error);
}

const struct runtime litert_runtime = {
    .name = "litert",
    .required_key = "model",
    .model_suffixes = ".tflite",
    .keys = "library runtime_version delegate signature inputs seed rate per_output",
    .delegates = "xnnpack gpu none",
    .default_delegate = "xnnpack",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .package = &package,
    .configure = configure,
};
