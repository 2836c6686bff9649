#include "runner/runtimes/store.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "runner/home.h"
#include "runner/runtimes/wheel.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#define PIP_TIMEOUT_NS (1800 * NS_PER_S)

const char *const store_platforms[] = {"", "arm64-v8a", "armeabi-v7a", "x86_64", "x86", NULL};

char *store_folder(const struct runtime *runtime, const char *platform, const char *name)
{
    char *data = home_data_folder();
    char *folder = xprintf("%s/runtimes/%s%s%s/%s", data, runtime->name,
                           *platform ? "-android-" : "", platform, name);
    free(data);
    return folder;
}

char *store_library_path(const struct runtime *runtime, const char *platform, const char *version)
{
    char *folder = store_folder(runtime, platform, version);
    char *path = path_join(folder, runtime->package->library);
    free(folder);
    return path;
}

bool store_is_build_name(const char *name)
{
    enum { LONGEST = 100 };
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("._+-", *at))
            return false;
    }
    return isalnum((unsigned char)*name) && strlen(name) <= LONGEST;
}

static bool is_added(const struct runtime *runtime, const char *platform, const char *version)
{
    char *library = store_library_path(runtime, platform, version);
    bool added = (runtime->package->comes_as_build ? store_is_build_name(version)
                                                   : wheel_is_version(version)) &&
                 file_exists(library);
    free(library);
    return added;
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void store_list(const struct runtime *runtime, const char *platform, string_list *versions)
{
    char *path = store_folder(runtime, platform, "");
    DIR *folder = folder_open(path);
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

/* The newest of a build, or with "" of the usual one. Any other is better than none. */
static char *newest_of(const struct runtime *runtime, const char *platform, const char *build)
{
    string_list versions = {0};
    store_list(runtime, platform, &versions);
    const char *newest = !*build && versions.count ? versions.items[versions.count - 1] : NULL;
    for (size_t i = 0; runtime->package->has_builds && i < versions.count; i++) {
        const char *plus = strchr(versions.items[i], '+');
        if (strcmp(plus ? plus + 1 : "", build) == 0)
            newest = versions.items[i];
    }
    char *version = newest ? xstrdup(newest) : NULL;
    strings_release(&versions);
    return version;
}

char *store_find_build(const struct runtime *runtime, const char *platform, const char *build)
{
    return *build ? newest_of(runtime, platform, build) : NULL;
}

/* Whether all are like b7880, or all like v1.0.0, whatever follows a plus. */
static bool are_in_order(const string_list *names)
{
    bool are = true;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        size_t digits = strspn(name + 1, "0123456789.");
        are &= *name == *names->items[0] && strchr("bv", *name) && digits > 0 &&
               1 + digits == strcspn(name, "+");
    }
    return are || names->count == 1;
}

static void explain_missing_build(const struct runtime *runtime, const char *platform,
                                  const char *wanted, const string_list *names, struct error *error)
{
    struct buffer added = {0};
    for (size_t i = 0; i < names->count; i++) {
        buffer_separate(&added, ", ");
        buffer_add_text(&added, names->items[i]);
    }
    if (!*wanted && added.length)
        fail_input(error,
                   "the names of the %s builds do not tell which is the newest; set "
                   "runtime_version to one of %s",
                   runtime->name, added.data);
    fail_input(
        error,
        "%s%s%s has not been added%s%s; run 'perfgate runtimes add %s PATH%s%s' on a build "
        "folder, an install prefix or a release archive, or give the benchmark a library%s%s",
        runtime->name, *wanted ? " " : "", wanted, *platform ? " for " : "", platform,
        runtime->name, *wanted ? " --as " : "", wanted, added.length ? ", or choose from " : "",
        buffer_text(&added));
    buffer_release(&added);
}

static char *find_among_builds(const struct runtime *runtime, const char *platform,
                               const char *wanted, struct error *error)
{
    string_list names = {0};
    store_list(runtime, platform, &names);
    char *numbered = xprintf("b%s", wanted), *found = NULL;
    if (is_digit(*wanted) && is_added(runtime, platform, numbered))
        found = xstrdup(numbered);
    else if (!*wanted && are_in_order(&names))
        found = newest_of(runtime, platform, "");
    if (!found)
        explain_missing_build(runtime, platform, wanted, &names, error);
    free(numbered);
    strings_release(&names);
    return found;
}

char *store_find(const struct runtime *runtime, const char *platform, const char *wanted,
                 struct error *error)
{
    if (is_added(runtime, platform, wanted))
        return xstrdup(wanted);
    if (runtime->package->comes_as_build)
        return find_among_builds(runtime, platform, wanted, error);
    char *newest = *wanted ? NULL : newest_of(runtime, platform, "");
    if (!newest)
        fail_input(error,
                   "%s%s%s has not been added; run 'perfgate runtimes add %s%s%s', or give "
                   "the benchmark a %s",
                   runtime->name, *wanted ? " " : "", wanted, runtime->name, *wanted ? "==" : "",
                   wanted, runtime->package->build ? "program" : "library");
    return newest;
}

bool store_remove(const struct runtime *runtime, const char *version, struct error *error)
{
    bool was_added = false;
    for (const char *const *platform = store_platforms; *platform; platform++) {
        if (!is_added(runtime, *platform, version))
            continue;
        was_added = true;
        char *folder = store_folder(runtime, *platform, version),
             *library = store_library_path(runtime, *platform, version);
        /* With its library gone, what is left no longer counts. A link's far end is not ours. */
        if (unlink(folder) == 0 || unlink(library) == 0)
            folder_remove(folder);
        else
            fail_to_write(library, errno, error);
        free(library);
        free(folder);
    }
    if (!was_added)
        fail_input(error, "%s '%s' has not been added; 'perfgate runtimes list' shows what has",
                   runtime->name, version);
    return !error->kind;
}

bool store_check_version(const struct runtime *runtime, const char *version, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (!wheel_is_version(version) || strverscmp(version, package->oldest) < 0)
        return fail_input(error, "perfgate cannot drive %s '%s'; use a version from %s to %s",
                          runtime->name, version, package->oldest, package->newest);
    return true;
}

bool store_is_companion(const struct runtime *runtime, const char *name)
{
    const char *const *pattern = runtime->package->companions;
    while (*pattern && fnmatch(*pattern, name, 0) != 0)
        pattern++;
    return *pattern != NULL;
}

/* Borrowed from the members; NULL if there is none. */
static const char *main_library_among(const struct runtime *runtime, const string_list *members)
{
    for (size_t i = 0; !runtime->package->comes_as_build && i < members->count; i++) {
        if (fnmatch(runtime->package->in_wheel, path_name(members->items[i]), 0) == 0)
            return members->items[i];
    }
    return NULL;
}

static bool suggests(const char *path, const struct runtime *runtime)
{
    struct span name = span_of(path_name(path));
    return runtime->package->comes_as_build
               ? folder_exists(path) || span_contains(name, "llama") || span_ends_with(name, "gz")
               : span_starts_with(name, runtime->name);
}

const struct runtime *store_runtime_in(const char *path)
{
    const struct runtime *found = NULL, *suggested = runtimes[0];
    string_list members = {0};
    struct wheel *wheel = wheel_open(path, &(struct error){0});
    if (wheel)
        wheel_list(wheel, "", &members);
    for (const struct runtime *const *runtime = runtimes; *runtime && !found; runtime++) {
        if ((*runtime)->package && main_library_among(*runtime, &members))
            found = *runtime;
        if ((*runtime)->package && suggests(path, *runtime))
            suggested = *runtime;
    }
    wheel_close(wheel);
    strings_release(&members);
    return found ? found : suggested;
}

/* The library comes last, since its presence is what makes the version count as added. */
static bool install(const struct runtime *runtime, struct wheel *wheel, const char *version,
                    struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (strverscmp(version, package->newest) > 0 &&
        !span_starts_with(span_of(version), package->newest))
        progress_note("%s %s is newer than %s, the last version known to work", runtime->name,
                      version, package->newest);
    string_list members = {0};
    wheel_list(wheel, "", &members);
    const char *main = main_library_among(runtime, &members);
    char *folder = store_folder(runtime, "", version);
    char *library = store_library_path(runtime, "", version);
    bool installed = main ? folder_create(folder, error)
                          : fail_input(error, "it holds no %s; give the %s wheel for Linux",
                                       package->in_wheel, package->name);
    for (size_t i = 0; installed && i < members.count; i++) {
        if (store_is_companion(runtime, path_name(members.items[i])))
            installed = wheel_extract(wheel, members.items[i], folder, error);
    }
    installed = installed && (package->build ? package->build(wheel, folder, error)
                                             : wheel_extract_as(wheel, main, library, error));
    strings_release(&members);
    free(library);
    free(folder);
    return installed;
}

char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error)
{
    struct wheel *wheel = wheel_open(path, error);
    char *version = wheel ? wheel_version(wheel, runtime->package->has_builds, error) : NULL;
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
    DIR *listing = folder_open(folder);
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

static char *requirement_for(const struct runtime_package *package, const char *version)
{
    const char *plus = package->has_builds ? strchr(version, '+') : NULL;
    if (plus)
        return xprintf("%s-%s==%.*s", package->name, plus + 1, (int)(plus - version), version);
    return *version ? xprintf("%s==%s", package->name, version)
                    : xprintf("%s>=%s,<=%s", package->name, package->oldest, package->newest);
}

char *store_add_with_pip(const struct runtime *runtime, const char *version, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (*version && !store_check_version(runtime, version, error))
        return NULL;
    if (is_added(runtime, "", version))
        return xstrdup(version);

    char *requirement = requirement_for(package, version);
    char *name = xprintf(".download-%d", (int)getpid());
    char *folder = store_folder(runtime, "", name);
    bool fetched = folder_create(folder, error) && download(requirement, folder, error);
    char *added = fetched ? add_downloaded(runtime, folder, error) : NULL;
    folder_remove(folder);
    free(folder);
    free(name);
    free(requirement);
    return added;
}
