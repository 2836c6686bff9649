#include "runner/runtimes/store.h"

#include "base/file.h"
#include "base/new_file.h"
#include "runner/home.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/wheel.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ONLY_BY_NAME "only-by-name"

const char *const store_platforms[] = {"",    "arm64-v8a",     "armeabi-v7a",  "x86_64",
                                       "x86", "linux-aarch64", "linux-x86_64", NULL};

char *store_folder(const struct runtime *runtime, const char *platform, const char *name)
{
    char *data = home_data_folder();
    char *folder = xprintf("%s/runtimes/%s%s%s%.*s/%s", data, runtime->name, *platform ? "-" : "",
                           platform_is_phone(platform) ? "android-" : "",
                           SPAN_ARGS(platform_family(platform)), name);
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

bool store_has(const struct runtime *runtime, const char *platform, const char *version)
{
    char *library = store_library_path(runtime, platform, version);
    bool added = (runtime->package->comes_as_build ? store_is_build_name(version)
                                                   : wheel_is_version(version)) &&
                 file_exists(library) &&
                 (!platform_is_board(platform) ||
                  platform_check_library(platform, library, "", &(struct error){0}));
    free(library);
    return added;
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void store_sort_versions(string_list *versions)
{
    vector_sort(versions, by_version);
}

void store_list(const struct runtime *runtime, const char *platform, string_list *versions)
{
    char *folder = store_folder(runtime, platform, "");
    string_list paths = {0};
    matches_list(folder, "*", &paths);
    for (size_t i = 0; i < paths.count; i++) {
        if (store_has(runtime, platform, path_name(paths.items[i])))
            strings_add(versions, path_name(paths.items[i]));
    }
    store_sort_versions(versions);
    strings_release(&paths);
    free(folder);
}

char *store_project(const struct runtime_package *package, const char *version)
{
    const char *plus = package->has_builds ? strchr(version, '+') : NULL;
    return plus ? xprintf("%s-%s", package->name, plus + 1) : xstrdup(package->name);
}

bool store_mark(const char *folder, bool only_by_name, struct error *error)
{
    char *mark = path_join(folder, ONLY_BY_NAME);
    bool is_set = only_by_name ? file_write(mark, span_of(""), error) : file_remove(mark, error);
    free(mark);
    return is_set;
}

static bool is_only_by_name(const struct runtime *runtime, const char *platform,
                            const char *version)
{
    char *folder = store_folder(runtime, platform, version),
         *mark = path_join(folder, ONLY_BY_NAME);
    bool is_marked = file_exists(mark);
    free(mark);
    free(folder);
    return is_marked;
}

/* A delegate stands for the name of the build that is fetched for it. */
static void list_choices(const struct runtime *runtime, const char *platform, const char *build,
                         string_list *choices)
{
    const char *tested = *build ? runtime->package->tested_build : NULL;
    string_list versions = {0};
    store_list(runtime, platform, &versions);
    for (size_t i = 0; i < versions.count; i++) {
        if (!is_only_by_name(runtime, platform, versions.items[i]) ||
            (tested && strcmp(tested, versions.items[i]) == 0))
            strings_add(choices, versions.items[i]);
    }
    /* With nothing else, it is the very one that would be fetched. */
    if (choices->count == 0 && store_has(runtime, platform, runtime->package->newest))
        strings_add(choices, runtime->package->newest);
    strings_release(&versions);
}

/* The newest of a build, or with "" of the usual one. Any other is better than none. */
static char *newest_of(const struct runtime *runtime, const char *platform, const char *build)
{
    string_list versions = {0};
    list_choices(runtime, platform, build, &versions);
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
    char *added = strings_join(names, ", ");
    if (!*wanted && *added)
        fail_input(error,
                   "the names of the %s builds do not tell which is the newest; set "
                   "runtime_version to one of %s",
                   runtime->name, added);
    fail_input(
        error,
        "%s%s%s has not been added%s%s; run 'perfgate runtimes add %s PATH%s%s' on a build "
        "folder, an install prefix or a release archive, or give the benchmark a library%s%s",
        runtime->name, *wanted ? " " : "", wanted, *platform ? " for " : "", platform,
        runtime->name, *wanted ? " --as " : "", wanted, *added ? ", or choose from " : "", added);
    free(added);
}

static char *find_among_builds(const struct runtime *runtime, const char *platform,
                               const char *wanted, struct error *error)
{
    string_list names = {0};
    store_list(runtime, platform, &names);
    char *numbered = xprintf("b%s", wanted), *found = NULL;
    if (is_digit(*wanted) && store_has(runtime, platform, numbered))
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
    if (store_has(runtime, platform, wanted))
        return xstrdup(wanted);
    if (runtime->package->comes_as_build)
        return find_among_builds(runtime, platform, wanted, error);
    char *newest = *wanted ? NULL : newest_of(runtime, platform, "");
    if (!newest)
        fail_input(error,
                   "%s%s%s has not been added; let a run on this host fetch it, or run 'perfgate "
                   "runtimes add %s%s%s', or give the benchmark a %s",
                   runtime->name, *wanted ? " " : "", wanted, runtime->name, *wanted ? "==" : "",
                   wanted, runtime->given_program ? "program" : "library");
    return newest;
}

bool store_remove(const struct runtime *runtime, const char *version, struct error *error)
{
    bool was_added = false;
    for (const char *const *platform = store_platforms; *platform; platform++) {
        if (!store_has(runtime, *platform, version))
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
        fail_input(error,
                   "%s '%s' has not been added; 'perfgate runtimes list' shows the versions that "
                   "have been added",
                   runtime->name, version);
    return !error->kind;
}

bool store_check_version(const struct runtime *runtime, const char *version, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    if (!wheel_is_version(version) || strverscmp(version, package->oldest) < 0)
        return fail_input(error,
                          "this perfgate does not support %s '%s'; use a version from %s to %s",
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

bool store_is_untested(const struct runtime *runtime, const char *version)
{
    char *number = xstrndup(version, strcspn(version, "+"));
    bool is_newer =
        !runtime->package->comes_as_build && strverscmp(number, runtime->package->newest) > 0;
    free(number);
    return is_newer;
}

char *store_untested_warning(const struct runtime *runtime, const char *version)
{
    return store_is_untested(runtime, version)
               ? xprintf("%s %s is untested: the newest that this perfgate was tested with is %s",
                         runtime->name, version, runtime->package->newest)
               : NULL;
}

bool store_put_in_place(const char *copy, const char *place, struct error *error)
{
    char *parent = path_parent(place), *aside = xprintf("%s.old", copy);
    if (folder_create(parent, error) &&
        ((rename(place, aside) != 0 && errno != ENOENT) || rename(copy, place) != 0))
        fail_to_write(place, errno, error);
    free(aside);
    free(parent);
    return !error->kind;
}
