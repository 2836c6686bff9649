#include "runner/runtimes/library.h"

#include "base/file.h"
#include "runner/config/sides.h"
#include "runner/runtimes/elf_file.h"
#include "runner/runtimes/llama_build.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/store.h"
#include "runner/targets/target.h"

#include <stdlib.h>

char *library_find_version(const json_t *side, const char *platform, struct error *error)
{
    const char *wanted = json_text(side, "runtime_version");
    char *built_for_it =
        *wanted ? NULL : store_find_build(runtime_of(side), platform, side_delegate(side));
    return built_for_it ? built_for_it : store_find(runtime_of(side), platform, wanted, error);
}

static const char *platform_of(const struct device *device)
{
    return device->target->platform ? device->target->platform(device) : "";
}

static bool has_builds_for(const struct runtime *runtime, const char *platform)
{
    string_list names = {0};
    if (runtime->package->comes_as_build)
        store_list(runtime, platform, &names);
    bool has = names.count > 0;
    strings_release(&names);
    return has;
}

/* With none added for the device's platform, the host's is tried, since a board may load it. */
static char *find_added(const struct workload *workload, struct error *error)
{
    const struct device *device = workload->device;
    const char *platform = platform_of(device);
    bool is_last_try = has_builds_for(workload->runtime, platform);
    char *version =
        library_find_version(workload->side, platform, is_last_try ? error : &(struct error){0});
    if (!version && !is_last_try) {
        struct error missing = {0};
        version = library_find_version(workload->side, "",
                                       device->target->explain_missing_library ? &missing : error);
        if (missing.kind)
            device->target->explain_missing_library(
                device, workload->runtime, json_text(workload->side, "runtime_version"), error);
        platform = "";
    }
    if (!version)
        return NULL;
    json_set_text(workload->description, "runtime_version", version);
    char *warning = store_untested_warning(workload->runtime, version);
    if (warning)
        json_set_text(workload->description, "untested_runtime", warning);
    free(warning);
    char *library = store_library_path(workload->runtime, platform, version);
    free(version);
    return library;
}

static char *find_library(const struct workload *workload, struct error *error)
{
    return json_has(workload->side, "library") ? xstrdup(json_text(workload->side, "library"))
                                               : find_added(workload, error);
}

bool library_holds_string(const struct workload *workload, const char *text)
{
    struct error ignored = {0};
    struct span content = {0};
    char *library = find_library(workload, &ignored);
    bool holds = library && file_map(library, &content, &ignored) && content.length > 0 &&
                 memmem(content.data, content.length, text, strlen(text) + 1);
    file_unmap(&content);
    free(library);
    return holds;
}

/*
 * The library, the companions that the runtime looks for beside it, and for another machine what
 * those need from the same folder, such as libc++_shared.so.
 */
static void list_with_neighbours(const char *library, const char *const *companions,
                                 const struct device *device, string_list *files)
{
    char *folder = path_parent(library);
    string_list found = {0};
    for (; companions && *companions; companions++)
        matches_list(folder, *companions, &found);
    strings_sort(&found);
    strings_add(files, library);
    for (size_t i = 0; i < found.count; i++)
        strings_add(files, found.items[i]);
    strings_release(&found);
    for (size_t i = 0; device->target->is_remote && i < files->count; i++) {
        struct elf_file elf;
        elf_file_read(&elf, files->items[i], &(struct error){0});
        for (size_t k = 0; k < elf.needs.count; k++) {
            const char *name = path_name(elf.needs.items[k]);
            char *path = path_join(folder, name);
            /* The system's C library must not be replaced, by the NDK's empty one least of all. */
            if (file_exists(path) && !elf_is_c_library(name) && !matches_have_name(files, name))
                strings_add(files, path);
            free(path);
        }
        elf_file_release(&elf);
    }
    free(folder);
}

static char *find_for_platform(const json_t *side, const char *platform)
{
    char *version = library_find_version(side, platform, &(struct error){0}),
         *library = version ? store_library_path(runtime_of(side), platform, version) : NULL;
    free(version);
    return library;
}

bool library_of_host_suits(const json_t *side, const struct device *device)
{
    char *library = find_for_platform(side, "");
    bool loads = library && device->target->check_library(device, runtime_of(side), library,
                                                          &(struct error){0});
    free(library);
    return loads;
}

void library_list_files(const json_t *side, const struct device *device, string_list *files)
{
    if (!runtime_of(side)->package)
        return;
    char *library = json_has(side, "library") ? xstrdup(json_text(side, "library"))
                                              : find_for_platform(side, platform_of(device));
    library = library ? library : find_for_platform(side, "");
    struct llama_build build = {0};
    if (library && runtime_of(side)->package->comes_as_build)
        llama_build_open(&build, library, &(struct error){0});
    else if (library)
        list_with_neighbours(library, runtime_of(side)->package->companions, device, &build.files);
    for (size_t i = 0; i < build.files.count; i++)
        strings_add(files, build.files.items[i]);
    llama_build_release(&build);
    free(library);
}

static bool names_build(const json_t *side)
{
    const struct runtime_package *package = runtime_of(side)->package;
    return package && package->comes_as_build && json_has(side, "library");
}

bool library_is_build_folder(const json_t *side, const json_t *path)
{
    return names_build(side) && path == json_object_get(side, "library") &&
           folder_exists(json_string_value(path));
}

static bool open_build(struct llama_build *build, const char *path, bool is_for_host,
                       struct error *error)
{
    return (llama_build_open(build, path, error) &&
            (!is_for_host || llama_build_check_for_host(build, error))) ||
           error_add_place(error, "%s", path_from_here(path));
}

bool library_check_build(const json_t *side, bool is_for_host, struct error *error)
{
    struct llama_build build = {0};
    bool is_fit =
        !names_build(side) || open_build(&build, json_text(side, "library"), is_for_host, error);
    llama_build_release(&build);
    return is_fit;
}

static bool check_loads(const struct workload *workload, const char *library, struct error *error)
{
    const struct target *target = workload->device->target;
    return !target->check_library ||
           target->check_library(workload->device, workload->runtime, library, error);
}

static void order_library(struct workload *workload, const char *key, const char *path_there)
{
    workload_set(workload, key, path_there);
    strings_take(&workload->library_folders, path_parent(path_there));
}

/* For runner/probe/linked.h. `paths` are the device's. */
static void order_build(struct workload *workload, const struct llama_build *build,
                        const string_list *paths)
{
    order_library(workload, "library", paths->items[0]);
    for (size_t i = 1; i < build->first_plug_in; i++)
        workload_set(workload, i < build->first_plug_in_need ? "linked" : "linked_by_plug_in",
                     paths->items[i]);
    char *last = xstrdup("");
    for (size_t i = build->first_plug_in; i < paths->count; i++) {
        char *folder = path_parent(paths->items[i]);
        if (strcmp(folder, last) != 0)
            workload_set(workload, "plug_in_folder", folder);
        free(last);
        last = folder;
    }
    free(last);
}

/* Its hash joins the identity through the description, so the host need not read it twice. */
static bool configure_build(struct workload *workload, const char *path, struct sha256 *digest,
                            struct error *error)
{
    bool is_remote = workload->device->target->is_remote;
    struct llama_build build;
    string_list there = {0};
    bool is_ready = open_build(&build, path, !is_remote, error) &&
                    llama_build_hash(&build, digest, error) &&
                    check_loads(workload, build.files.items[0], error);
    if (is_ready && is_remote) {
        /* Its files come to lie in one folder, so the extras add no folder of plug-ins. */
        llama_build_add_extras(&build);
        is_ready = workload_deliver(workload, &build.files, &there, error);
    }
    if (is_ready)
        order_build(workload, &build, is_remote ? &there : &build.files);
    strings_release(&there);
    llama_build_release(&build);
    return is_ready;
}

bool library_deliver(struct workload *workload, const char *key, const char *library,
                     const char *const *companions, struct sha256 *digest, struct error *error)
{
    string_list files = {0}, paths = {0};
    list_with_neighbours(library, companions, workload->device, &files);
    bool is_there = sha256_of_file(library, digest, error) &&
                    check_loads(workload, library, error) &&
                    workload_deliver_hashed(workload, &files, digest, &paths, error);
    if (is_there)
        order_library(workload, key, paths.items[0]);
    strings_release(&files);
    strings_release(&paths);
    return is_there;
}

bool library_configure(struct workload *workload, bool with_companions, struct error *error)
{
    const struct runtime_package *package = workload->runtime->package;
    char *library = find_library(workload, error);
    struct sha256 digest;
    bool found = library && (package->comes_as_build
                                 ? configure_build(workload, library, &digest, error)
                                 : library_deliver(workload, "library", library,
                                                   with_companions ? package->companions : NULL,
                                                   &digest, error));
    if (found)
        json_set_text(workload->description, "library_sha256", digest.hex);
    free(library);
    return found;
}
