/* ExecuTorch, from the libraries in its maker's wheel. */
#include "runner/config/sides.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/weights.h"

static const char *const companions[] = {"libexecutorch_etdump.so",
                                         "libexecutorch_threadpool.so",
                                         "libexecutorch_backend_xnnpack.so",
                                         "libexecutorch_kernels_optimized.so",
                                         "libexecutorch_kernels_quantized.so",
                                         NULL};

static const struct runtime_package package = {
    .name = "executorch",
    .oldest = "1.5.0",
    .newest = "1.6.0",
    .library = "libexecutorch.so",
    .in_wheel = "libexecutorch.so",
    .companions = companions,
    .on_android = "ExecuTorch's wheel is for Linux, so build executor_runner for Android with "
                  "EXECUTORCH_ENABLE_EVENT_TRACER, and name it under 'program:' in the benchmark",
};

static bool configure(struct workload *workload, struct error *error)
{
    string_list weights = {0};
    if (library_configure(workload, true, error) && weights_deliver(workload, &weights, error) &&
        own_profile_init(&workload->profile, workload->device, ".etdump", error)) {
        for (size_t i = 0; i < weights.count; i++)
            workload_set(workload, "weights", weights.items[i]);
        workload_set(workload, "model", workload->model_there);
        workload_set(workload, "method", json_text(workload->side, "method"));
        workload_set_number(workload, "threads", side_threads(workload->side));
        json_copy_member(workload->description, workload->side, "method");
        inputs_configure(workload, error);
    }
    strings_release(&weights);
    return !error->kind;
}

extern const struct runtime executor_runner_runtime;

const struct runtime executorch_runtime = {
    .name = "executorch",
    .required_key = "model",
    .model_suffixes = ".pte .bpte",
    .keys =
        "weights etrecord runtime_version delegate method inputs samples dims seed rate per_output",
    .delegates = "xnnpack none",
    .default_delegate = "",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .package = &package,
    .given_program = &executor_runner_runtime,
    .configure = configure,
};
