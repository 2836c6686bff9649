/* ONNX Runtime through its C API. A delegate is one of its execution providers. */
#include "runner/runtimes/onnxruntime.h"

#include "base/file.h"
#include "base/flatbuffer.h"
#include "base/units.h"
#include "runner/config/sides.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/session_options.h"
#include "runner/runtimes/weights.h"

#include <stdlib.h>

static const char *const companions[] = {"libonnxruntime_providers_*.so",
                                         "libopenvino*.so.[0-9][0-9][0-9][0-9]",
                                         "libopenvino_*_plugin.so",
                                         "libtbb*.so*",
                                         "libQnn*.so",
                                         NULL};

static const struct android_package android = {.group = "com.microsoft.onnxruntime",
                                               .artifact = "onnxruntime-android"};

static const struct runtime_package package = {
    .name = "onnxruntime",
    .oldest = "1.19.2",
    .newest = "1.32.0",
    .library = "libonnxruntime.so",
    .in_wheel = "libonnxruntime.so*",
    .companions = companions,
    .has_builds = true,
    .tested_build = "1.24.1+openvino",
    .on_android = "the wheels are for Linux, so add the Android library with 'perfgate runtimes "
                  "add onnxruntime-android-VERSION.aar', or set PERFGATE_MAVEN to a Maven "
                  "repository's address",
    .android = &android,
};

static const struct provider {
    const char *delegate, *name;
    const char *threads_option; /* where it has a pool of its own */
} providers[] = {
    {"none", "", NULL},
    {"xnnpack", "XNNPACK", "intra_op_num_threads"},
    {"openvino", "OpenVINO", "num_of_threads"},
    {"nnapi", "NNAPI", NULL},
    {"qnn", "QNN", NULL},
    {"gpu", "WebGPU", NULL},
};

static const struct provider *provider_of(const json_t *side)
{
    for (size_t i = 1; i < COUNT_OF(providers); i++) {
        if (strcmp(providers[i].delegate, side_delegate(side)) == 0)
            return &providers[i];
    }
    return &providers[0];
}

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *options = json_object_get(side, "provider_options");
    char *end;
    (void)strtoul(json_text(options, "flags"), &end, 0);
    if (json_text_is(side, "delegate", "nnapi") &&
        (json_object_size(options) != json_has(options, "flags") || *end))
        return config_fail(config, options, error,
                           "nnapi takes only flags as a provider option, which is the sum of its "
                           "NNAPI_FLAG bits as a number; remove the other options");
    if (json_text_is(side, "delegate", "xnnpack") &&
        json_object_size(options) != json_has(options, "intra_op_num_threads"))
        return config_fail(config, options, error,
                           "xnnpack takes only intra_op_num_threads as a provider option; remove "
                           "the other options");
    return session_options_check(config, side, error);
}

static void set_option(struct workload *workload, const char *key, const char *name,
                       const char *value)
{
    workload_set_named(workload, key, name, value);
    buffer_printf(&workload->identity, "%s %s=%s;", key, name, value);
}

void onnxruntime_set_provider(struct workload *workload)
{
    const char *name;
    json_t *value;
    workload_set(workload, "provider", provider_of(workload->side)->name);
    json_object_foreach (json_object_get(workload->side, "provider_options"), name, value)
        set_option(workload, "provider_option", name, json_string_value(value));
}

static void set_providers_threads(struct workload *workload)
{
    const char *option = provider_of(workload->side)->threads_option;
    if (option && !json_has(json_object_get(workload->side, "provider_options"), option))
        set_option(workload, "provider_option", option,
                   format_text("%d", side_threads(workload->side)).text);
}

/* XNNPACK has a pool of its own, with which the runtime's would compete for the same CPUs. */
static void set_threads(struct workload *workload)
{
    static const char spinning[] = "session.intra_op.allow_spinning";
    int threads = side_threads(workload->side);
    bool has_two_pools = threads > 1 && strcmp(side_delegate(workload->side), "xnnpack") == 0;
    workload_set_number(workload, "threads", has_two_pools ? 1 : threads);
    if (has_two_pools && !json_has(json_object_get(workload->side, "session_options"), spinning))
        set_option(workload, "session_option", spinning, "0");
}

/* The runtime knows its own format only by the suffix, which a downloaded model does not keep. */
static bool choose_format(struct workload *workload, struct error *error)
{
    struct span content;
    if (!file_map(workload->model, &content, error))
        return false;
    if (flat_has_identifier(content, "ORTM"))
        workload_set_named(workload, "session_option", "session.load_model_format", "ORT");
    file_unmap(&content);
    return true;
}

static bool configure(struct workload *workload, struct error *error)
{
    if (!library_configure(workload, *provider_of(workload->side)->name, error) ||
        !weights_deliver(workload, NULL, error) ||
        !own_profile_init(&workload->profile, workload->device, ".profile.json", error) ||
        !choose_format(workload, error))
        return false;
    workload_set(workload, "model", workload->model_there);
    set_threads(workload);
    onnxruntime_set_provider(workload);
    set_providers_threads(workload);
    return session_options_configure(workload, error) && inputs_configure(workload, error);
}

const struct runtime onnxruntime_runtime = {
    .name = "onnxruntime",
    .required_key = "model",
    .model_suffixes = ".onnx .ort",
    .keys = "weights library runtime_version delegate provider_options session_options files "
            "inputs samples dims seed rate per_output",
    .delegates = "none xnnpack nnapi openvino qnn gpu",
    .default_delegate = "none",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .package = &package,
    .check = check,
    .configure = configure,
};
