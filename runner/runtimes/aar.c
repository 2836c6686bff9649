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
    fail_input(error, "the file's name does not give its version; rename it to NAME-VERSION.aar, "
                      "as in litert-2.1.6.aar");
    free(version);
    return NULL;
}

static bool has_companion(const struct runtime *runtime, const string_list *members)
{
    bool has = false;
    for (size_t i = 0; i < members->count; i++)
        has |= store_is_companion(runtime, path_name(members->items[i]));
    return has;
}

static bool set_mark(const char *folder, bool only_by_name, struct error *error)
{
    char *mark = path_join(folder, STORE_ONLY_BY_NAME);
    bool is_set = only_by_name ? file_write(mark, span_of(""), error) : file_remove(mark, error);
    free(mark);
    return is_set;
}

/* The main library comes last, since its presence is what makes the version count as added. */
static bool add_abi(const struct runtime *runtime, struct wheel *archive, const char *abi,
                    const char *version, bool only_by_name, struct error *error)
{
    char *prefix = xprintf("jni/%s/", abi),
         *main = xprintf("%s%s", prefix, runtime->package->library);
    char *folder = store_folder(runtime, abi, version);
    string_list members = {0};
    wheel_list(archive, prefix, &members);
    bool has_main = wheel_has(archive, main), is_there = store_has(runtime, abi, version);
    bool has_abi = (has_main || (is_there && has_companion(runtime, &members))) &&
                   folder_create(folder, error);
    for (size_t i = 0; has_abi && i < members.count && !error->kind; i++) {
        if (strcmp(members.items[i], main) != 0 && span_ends_with(span_of(members.items[i]), ".so"))
            wheel_extract(archive, members.items[i], folder, error);
    }
    if (has_main && !error->kind && !(only_by_name && is_there) &&
        set_mark(folder, only_by_name, error))
        wheel_extract(archive, main, folder, error);
    strings_release(&members);
    free(prefix);
    free(main);
    free(folder);
    return has_abi && !error->kind;
}

static void explain_none(const struct runtime *runtime, struct wheel *archive, const char *version,
                         struct error *error)
{
    string_list members = {0};
    wheel_list(archive, "jni/", &members);
    if (has_companion(runtime, &members))
        fail_input(error, "this AAR holds only plug-ins for %s; first add the main AAR of %s %s",
                   runtime->package->library, runtime->name, version);
    fail_input(error, "this AAR holds no jni/ABI/%s; give the AAR of %s %s or later",
               runtime->package->library, runtime->name, runtime->package->oldest);
    strings_release(&members);
}

char *store_add_aar(const struct runtime *runtime, const char *path, bool only_by_name,
                    struct error *error)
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
        added |= add_abi(runtime, archive, *abi, version, only_by_name, error);
    if (!added && !error->kind)
        explain_none(runtime, archive, version, error);
    wheel_close(archive);
    if (!error->kind)
        return version;
    error_add_place(error, "%s", path);
    free(version);
    return NULL;
}
