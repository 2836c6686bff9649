/* TFLite's classic C API, from a library that the user brings or that the device has. */
#include "runner/config/sides.h"
#include "runner/probe/tflite_delegate.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/litert.h"
#include "runner/sources/device_files.h"

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    if (!json_has(side, "library"))
        return config_fail(config, json_object_get(side, "model"), error,
                           "perfgate cannot fetch the runtime tflite; give the path of its "
                           "library, as in library: libtensorflowlite_c.so");
    return !json_text_is(side, "delegate", "external") || json_has(side, "delegate_library") ||
           config_fail(config, json_object_get(side, "delegate"), error,
                       "delegate: external needs the path of the delegate's library; add it, as in "
                       "delegate_library: /usr/lib/libvx_delegate.so");
}

/* Order the key's library loaded. Wherever it lies, its content joins the identity. */
static bool place(struct workload *workload, const char *key, bool with_gpu, struct sha256 *digest,
                  struct error *error)
{
    static const char *const gpu_libraries[] = {TFLITE_GPU_LIBRARIES, NULL};
    const struct device *device = workload->device;
    const char *path = json_text(workload->side, key);
    if (!device->target->is_remote || !device_file_is_at(path))
        return library_deliver(workload, key, path, with_gpu ? gpu_libraries : NULL, digest, error);
    if (!device->target->hash_file(device, path, digest, error))
        return error_add_place(error, "perfgate looked for %s on the %s itself", key,
                               device->target->noun);
    buffer_add_text(&workload->identity, digest->hex);
    workload_set(workload, key, path);
    return true;
}

static bool configure_external(struct workload *workload, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(workload->side, "delegate_options"), name, value) {
        workload_set_named(workload, "delegate_option", name, json_string_value(value));
        buffer_printf(&workload->identity, "%s=%s;", name, json_string_value(value));
    }
    return place(workload, "delegate_library", false, &(struct sha256){0}, error);
}

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *side = workload->side;
    struct sha256 digest;
    if (!place(workload, "library", json_text_is(side, "delegate", "gpu"), &digest, error) ||
        (json_text_is(side, "delegate", "external") && !configure_external(workload, error)))
        return false;
    json_set_text(workload->description, "library_sha256", digest.hex);
    if (json_has(side, "delegate"))
        workload_set(workload, "needs_delegate", "1");
    return litert_configure_model(workload, error);
}

const struct runtime tflite_runtime = {
    .name = "tflite",
    .required_key = "model",
    .keys = "library delegate delegate_library delegate_options files signature inputs samples "
            "dims seed rate per_output",
    .delegates = "xnnpack gpu external none",
    .default_delegate = "xnnpack",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .uses_device_files = true,
    .check = check,
    .configure = configure,
};
