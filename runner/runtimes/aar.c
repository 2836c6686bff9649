#include "runner/runtimes/aar.h"

#include "base/buffer.h"
#include "base/file.h"
#include "runner/runtimes/wheel.h"

#include <stdlib.h>

/* "litert-2.1.6.aar" */
static char *version_in(const char *path, struct error *error)
{
    const char *name = path_name(path), *dash = strrchr(name, '-');
    struct span rest = span_of(dash ? dash + 1 : "");
    char *version = xstrndup(rest.data, rest.length - MIN(rest.length, strlen(".aar")));
    if (wheel_is_version(version))
        return version;
    fail_input(error, "the file's name does not give its version; rename it to NAME-VERSION.aar, "
                      "as in litert-2.1.6.aar");
    free(version);
    return NULL;
}

static bool has_companion(const struct runtime *runtime, const struct wheel *archive,
                          const char *prefix)
{
    bool has = false;
    for (size_t i = 0; i < archive->members.count; i++) {
        const char *member = archive->members.items[i];
        has |= span_starts_with(span_of(member), prefix) &&
               store_is_companion(runtime, path_name(member));
    }
    return has;
}

/* The main library comes last, since its presence is what makes the version count as added. */
static bool add_abi(const struct runtime *runtime, struct wheel *archive, const char *abi,
                    const char *version, bool only_by_name, struct error *error)
{
    char *prefix = xprintf("jni/%s/", abi),
         *main = xprintf("%s%s", prefix, runtime->package->library);
    char *folder = store_folder(runtime, abi, version);
    bool has_main = strings_contain(&archive->members, main),
         is_there = store_has(runtime, abi, version);
    bool has_abi = (has_main || (is_there && has_companion(runtime, archive, prefix))) &&
                   folder_create(folder, error);
    for (size_t i = 0; has_abi && i < archive->members.count && !error->kind; i++) {
        struct span member = span_of(archive->members.items[i]);
        if (span_starts_with(member, prefix) && span_ends_with(member, ".so") &&
            !span_is(member, main))
            wheel_extract(archive, member.data, folder, error);
    }
    if (has_main && !error->kind && !(only_by_name && is_there) &&
        store_mark(folder, only_by_name, error))
        wheel_extract(archive, main, folder, error);
    free(prefix);
    free(main);
    free(folder);
    return has_abi && !error->kind;
}

char *store_add_aar(const struct runtime *runtime, const char *path, bool only_by_name,
                    struct error *error)
{
    if (runtime->given_program) {
        fail_input(error, "%s: that AAR is only for Java; %s", path, runtime->package->on_android);
        return NULL;
    }
    struct wheel archive;
    char *version = wheel_open(&archive, path, error) ? version_in(path, error) : NULL;
    bool added = false;
    for (const char *const *abi = store_platforms + 1;
         version && *abi && store_check_version(runtime, version, error); abi++)
        added |= add_abi(runtime, &archive, *abi, version, only_by_name, error);
    if (!added && !error->kind && has_companion(runtime, &archive, "jni/"))
        fail_input(error, "this AAR holds only plug-ins for %s; first add the main AAR of %s %s",
                   runtime->package->library, runtime->name, version);
    else if (!added)
        fail_input(error, "this AAR holds no jni/ABI/%s; give the AAR of %s %s or later",
                   runtime->package->library, runtime->name, runtime->package->oldest);
    wheel_close(&archive);
    if (!error->kind)
        return version;
    error_add_place(error, "%s", path);
    free(version);
    return NULL;
}
