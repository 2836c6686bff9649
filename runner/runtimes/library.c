#include "runner/runtimes/library.h"

#include "base/file.h"
#include "base/sha256.h"
#include "runner/runtimes/store.h"
#include "runner/targets/adb/phone.h"

#include <dirent.h>
#include <stdlib.h>

char *library_find_version(const json_t *side, const char *platform, struct error *error)
{
    return store_find(runtime_of(side), platform, json_text(side, "runtime_version"), error);
}

/* With no AAR added, the wheel's is tried: a board may load it, and a phone says why it cannot. */
static char *find_added(const struct workload *workload, struct error *error)
{
    const struct phone *phone = workload->device->phone;
    const char *wanted = json_text(workload->side, "runtime_version"),
               *platform = phone ? phone_abi(phone) : "";
    char *version = store_find(workload->runtime, platform, wanted, &(struct error){0});
    if (!version) {
        struct error missing = {0};
        version = store_find(workload->runtime, "", wanted, phone ? &missing : error);
        if (missing.kind)
            fail_input(error,
                       "%s %s has not been added for %s; run 'perfgate runtimes add' on its AAR",
                       workload->runtime->name, wanted, platform);
        platform = "";
    }
    if (!version)
        return NULL;
    json_set_text(workload->description, "runtime_version", version);
    char *library = store_library_path(workload->runtime, platform, version);
    free(version);
    return library;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The runtime looks for them beside itself. */
static void add_plug_ins(string_list *files)
{
    char *folder = path_parent(files->items[0]);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strstr(entry->d_name, "Accelerator") && span_ends_with(span_of(entry->d_name), ".so"))
            strings_take(files, path_join(folder, entry->d_name));
    }
    if (listing)
        closedir(listing);
    sort_items(files->items + 1, files->count - 1, sizeof *files->items, by_name);
    free(folder);
}

bool library_configure(struct workload *workload, bool with_plug_ins, struct error *error)
{
    char *library = json_has(workload->side, "library")
                        ? xstrdup(json_text(workload->side, "library"))
                        : find_added(workload, error);
    if (!library)
        return false;
    string_list files = {0}, paths = {0};
    struct sha256 digest;
    strings_take(&files, library);
    if (with_plug_ins)
        add_plug_ins(&files);
    bool found = sha256_of_file(library, &digest, error) &&
                 workload_deliver(workload, &files, &paths, error);
    if (found) {
        json_set_text(workload->description, "library_sha256", digest.hex);
        workload_set(workload, "library", paths.items[0]);
    }
    strings_release(&files);
    strings_release(&paths);
    return found;
}
