#include "runner/runtimes/store.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "runner/home.h"
#include "runner/runtimes/wheel.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#define PIP_TIMEOUT_NS (1800 * NS_PER_S)

const char *const store_platforms[] = {"", "arm64-v8a", "armeabi-v7a", "x86_64", "x86", NULL};

static char *runtime_folder(const struct runtime *runtime, const char *platform, const char *inner)
{
    char *data = home_data_folder();
    char *folder = xprintf("%s/runtimes/%s%s%s/%s", data, runtime->name,
                           *platform ? "-android-" : "", platform, inner);
    free(data);
    return folder;
}

char *store_library_path(const struct runtime *runtime, const char *platform, const char *version)
{
    char *folder = runtime_folder(runtime, platform, version);
    char *path = path_join(folder, runtime->package->library);
    free(folder);
    return path;
}

static bool is_added(const struct runtime *runtime, const char *platform, const char *version)
{
    char *library = store_library_path(runtime, platform, version);
    bool added = wheel_is_version(version) && file_exists(library);
    free(library);
    return added;
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void store_list(const struct runtime *runtime, const char *platform, string_list *versions)
{
    char *path = runtime_folder(runtime, platform, "");
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (is_added(runtime, platform, entry->d_name))
            *vector_push(versions) = xstrdup(entry->d_name);
    }
    closedir(folder);
    vector_sort(versions, by_version);
}

char *store_find(const struct runtime *runtime, const char *platform, const char *wanted,
                 struct error *error)
{
    if (is_added(runtime, platform, wanted))
        return xstrdup(wanted);
    string_list versions = {0};
    store_list(runtime, platform, &versions);
    char *newest = !*wanted && versions.count ? xstrdup(versions.items[versions.count - 1]) : NULL;
    strings_release(&versions);
    if (!newest)
        fail_input(error,
                   "%s%s%s has not been added; run 'perfgate runtimes add %s%s%s', or give "
                   "the benchmark a library",
                   runtime->name, *wanted ? " " : "", wanted, runtime->name, *wanted ? "==" : "",
                   wanted);
    return newest;
}

bool store_check_version(const struct runtime *runtime, const char *version, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (!wheel_is_version(version) || strverscmp(version, package->oldest) < 0)
        return fail_input(error, "perfgate cannot drive %s '%s'; use a version from %s to %s",
                          runtime->name, version, package->oldest, package->newest);
    return true;
}

static bool install(const struct runtime *runtime, struct wheel *wheel, const char *version,
                    struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (strverscmp(version, package->newest) > 0)
        progress_note("%s %s is newer than %s, the last version known to work", runtime->name,
                      version, package->newest);
    /* The library comes last, since its presence is what makes the version count as added. */
    char *folder = runtime_folder(runtime, "", version);
    bool installed = wheel_has(wheel, package->library) ||
                     fail_input(error, "it holds no %s; give the %s wheel for Linux",
                                package->library, package->name);
    installed = installed && folder_create(folder, error) &&
                (!wheel_has(wheel, package->plug_in) ||
                 wheel_extract(wheel, package->plug_in, folder, error)) &&
                wheel_extract(wheel, package->library, folder, error);
    free(folder);
    return installed;
}

char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error)
{
    struct wheel *wheel = wheel_open(path, error);
    char *version = wheel ? wheel_version(wheel, error) : NULL;
    if (!version || !store_check_version(runtime, version, error) ||
        !install(runtime, wheel, version, error)) {
        error_add_place(error, "%s", path);
        free(version);
        version = NULL;
    }
    wheel_close(wheel);
    return version;
}

/* No Python code in the wheel is used, so any Python's wheel will do, whichever is installed. */
static bool download(const char *requirement, const char *folder, struct error *error)
{
    const char *const arguments[] = {"python3",
                                     "-m",
                                     "pip",
                                     "download",
                                     "--quiet",
                                     "--no-deps",
                                     "--no-input",
                                     "--disable-pip-version-check",
                                     "--only-binary=:all:",
                                     "--python-version=3.11",
                                     "--dest",
                                     folder,
                                     requirement,
                                     NULL};
    struct buffer output = {0};
    int status = 0;
    progress_note("fetching %s with pip", requirement);
    bool fetched = child_run(arguments, PIP_TIMEOUT_NS, &output, &status, error) && status == 0;
    if (!fetched)
        fail_system(error,
                    "pip could not fetch %s; install python3-pip and check its index and "
                    "proxy, or add a wheel from a file\n%.*s",
                    requirement, SPAN_ARGS(span_trim((struct span){output.data, output.length})));
    buffer_release(&output);
    return fetched;
}

static char *add_downloaded(const struct runtime *runtime, const char *folder, struct error *error)
{
    char *added = NULL;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && !added && (entry = readdir(listing));) {
        if (!span_ends_with(span_of(entry->d_name), ".whl"))
            continue;
        char *path = path_join(folder, entry->d_name);
        added = store_add_wheel(runtime, path, error);
        free(path);
    }
    if (listing)
        closedir(listing);
    if (!added)
        fail_system(error, "pip left no wheel; add one from a file");
    return added;
}

char *store_add_with_pip(const struct runtime *runtime, const char *version, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (*version && !store_check_version(runtime, version, error))
        return NULL;
    if (is_added(runtime, "", version))
        return xstrdup(version);

    char *requirement =
        *version ? xprintf("%s==%s", package->name, version)
                 : xprintf("%s>=%s,<=%s", package->name, package->oldest, package->newest);
    char *name = xprintf(".download-%d", (int)getpid());
    char *folder = runtime_folder(runtime, "", name);
    bool fetched = folder_create(folder, error) && download(requirement, folder, error);
    char *added = fetched ? add_downloaded(runtime, folder, error) : NULL;
    folder_remove(folder);
    free(folder);
    free(name);
    free(requirement);
    return added;
}
