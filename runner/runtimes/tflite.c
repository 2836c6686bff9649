/* TFLite's classic C API, from a library that the user brings or that the device has. */
#include "base/file.h"
#include "base/sha256.h"
#include "runner/config/sides.h"
#include "runner/probe/tflite_delegate.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/litert.h"
#include "runner/sources/device_files.h"

#include <stdlib.h>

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

static void add_gpu_libraries(string_list *files)
{
    static const char *const names[] = {TFLITE_GPU_LIBRARIES};
    char *folder = path_parent(files->items[0]);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = path_join(folder, names[i]);
        if (file_exists(path))
            strings_add(files, path);
        free(path);
    }
    free(folder);
}

static bool deliver(struct workload *workload, const char *key, bool with_gpu, struct error *error)
{
    string_list files = {0}, paths = {0};
    strings_add(&files, json_text(workload->side, key));
    if (with_gpu)
        add_gpu_libraries(&files);
    if (workload->device->target->is_remote)
        library_add_needs_beside(&files);
    if (workload_deliver(workload, &files, &paths, error)) {
        workload_set(workload, key, paths.items[0]);
        strings_take(&workload->library_folders, path_parent(paths.items[0]));
    }
    strings_release(&files);
    strings_release(&paths);
    return !error->kind;
}

/* Order the key's library loaded. Wherever it lies, its content joins the identity. */
static bool place(struct workload *workload, const char *key, bool with_gpu, struct sha256 *digest,
                  struct error *error)
{
    const struct device *device = workload->device;
    const char *path = json_text(workload->side, key);
    if (!device->target->is_remote || !device_file_is_at(path))
        return sha256_of_file(path, digest, error) && library_check_loads(workload, path, error) &&
               deliver(workload, key, with_gpu, error);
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
