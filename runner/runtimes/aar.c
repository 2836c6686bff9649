#include "runner/runtimes/aar.h"

#include "base/buffer.h"
#include "base/file.h"
#include "runner/runtimes/wheel.h"

#include <stdlib.h>

/* "litert-2.1.6.aar" */
static char *version_in(const char *path, struct error *error)
{
    const char *name = path_name(path), *dash = strrchr(name, '-');
    char *version =
        dash ? xstrndup(dash + 1, strlen(dash + 1) - MIN(strlen(dash + 1), strlen(".aar")))
             : xstrdup("");
    if (wheel_is_version(version))
        return version;
    fail_input(error,
               "its name does not give its version; call it NAME-VERSION.aar, as its maker does");
    free(version);
    return NULL;
}

/* The main library comes last, since its presence is what makes the version count as added. */
static bool add_abi(const struct runtime *runtime, struct wheel *archive, const char *abi,
                    const char *version, struct error *error)
{
    char *prefix = xprintf("jni/%s/", abi),
         *main = xprintf("%s%s", prefix, runtime->package->library);
    char *library = store_library_path(runtime, abi, version), *folder = path_parent(library);
    string_list members = {0};
    wheel_list(archive, prefix, &members);
    bool has_abi = wheel_has(archive, main) && folder_create(folder, error);
    for (size_t i = 0; has_abi && i < members.count && !error->kind; i++) {
        if (strcmp(members.items[i], main) != 0 && span_ends_with(span_of(members.items[i]), ".so"))
            wheel_extract(archive, members.items[i], folder, error);
    }
    bool added = has_abi && !error->kind && wheel_extract(archive, main, folder, error);
    strings_release(&members);
    free(prefix);
    free(main);
    free(library);
    free(folder);
    return added;
}

char *store_add_aar(const struct runtime *runtime, const char *path, struct error *error)
{
    if (runtime->given_program) {
        fail_input(error, "%s: that AAR is only for Java; %s", path, runtime->package->on_android);
        return NULL;
    }
    struct wheel *archive = wheel_open(path, error);
    char *version = archive ? version_in(path, error) : NULL;
    bool added = false;
    for (const char *const *abi = store_platforms + 1;
         version && *abi && store_check_version(runtime, version, error); abi++)
        added |= add_abi(runtime, archive, *abi, version, error);
    if (!added)
        fail_input(error, "it holds no jni/ABI/%s; give the AAR of %s %s or later",
                   runtime->package->library, runtime->name, runtime->package->oldest);
    wheel_close(archive);
    if (!error->kind)
        return version;
    error_add_place(error, "%s", path);
    free(version);
    return NULL;
}
