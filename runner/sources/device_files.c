#include "runner/sources/device_files.h"

#include "base/file.h"
#include "runner/runtimes/runtime.h"

/* The host may have a file of its own there, which is not the one that is meant. */
static bool is_systems(const char *path)
{
    static const char *const folders[] = {"/lib/",       "/lib64/",         "/usr/lib/",
                                          "/usr/lib64/", "/usr/local/lib/", "/usr/local/lib64/",
                                          "/system/",    "/vendor/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (span_starts_with(span_of(path), folders[i]))
            return true;
    }
    return false;
}

bool device_file_is_at(const char *path)
{
    return is_systems(path) || !file_exists(path);
}

bool device_file_may_be(const struct config *config, const json_t *side, const json_t *path)
{
    return runtime_of(side)->uses_device_files && json_is_string(path) &&
           (path == json_object_get(side, "library") ||
            path == json_object_get(side, "delegate_library")) &&
           (is_systems(json_string_value(path)) || *config_written_text(config, path) == '/');
}
