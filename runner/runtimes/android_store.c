#include "runner/runtimes/android_store.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "runner/config/sides.h"
#include "runner/runtimes/aar.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/maven.h"
#include "runner/runtimes/wheel.h"
#include "runner/runtimes/wheel_store.h"
#include "runner/targets/target.h"

#include <stdlib.h>

static const struct wheel_platform wheel_platforms_of_android[] = {
    {"arm64-v8a", "android_23_arm64_v8a", "aarch64-linux-android"},
    {"x86_64", "android_23_x86_64", "x86_64-linux-android"},
};

static const struct android_package *android_of(const struct runtime *runtime)
{
    return runtime->package ? runtime->package->android : NULL;
}

/* NULL unless the wheel is what that version, which may be "", stands for on that ABI. */
static const struct wheel_platform *wheel_for(const struct android_package *android,
                                              const char *version, const char *abi)
{
    struct span rest = span_of(version);
    if (!android->wheel || !abi ||
        (*version && !(span_take(&rest, android->wheel_version) && span_take(&rest, "+") &&
                       span_is(rest, android->wheel_mark))))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(wheel_platforms_of_android); i++) {
        if (strcmp(wheel_platforms_of_android[i].abi, abi) == 0)
            return &wheel_platforms_of_android[i];
    }
    return NULL;
}

/* The tag's API level may change from one version to the next. */
static const char *abi_in(const struct android_package *android, struct wheel *wheel)
{
    char *tags = wheel_platforms(wheel);
    struct span rest = span_of(tags);
    int64_t level;
    const char *abi = NULL;
    bool is_ours = wheel_has(wheel, android->in_wheel) && span_take(&rest, "android_") &&
                   span_take_integer(&rest, &level) && rest.length > 0;
    for (size_t i = 0; is_ours && i < COUNT_OF(wheel_platforms_of_android); i++) {
        if (span_ends_with(span_of(wheel_platforms_of_android[i].tag), rest.data))
            abi = wheel_platforms_of_android[i].abi;
    }
    free(tags);
    return abi;
}

bool android_store_is_wheel(const struct runtime *runtime, const char *path)
{
    const struct android_package *android = android_of(runtime);
    struct wheel *wheel = android && android->wheel ? wheel_open(path, &(struct error){0}) : NULL;
    bool is = wheel && abi_in(android, wheel);
    wheel_close(wheel);
    return is;
}

char *android_store_add_wheel(const struct runtime *runtime, const char *path, struct error *error)
{
    const struct android_package *android = android_of(runtime);
    struct wheel *wheel = folder_exists(path) ? wheel_open_folder(path) : wheel_open(path, error);
    const char *abi = wheel ? abi_in(android, wheel) : NULL;
    char *number = abi ? wheel_version(wheel, false, error) : NULL, *version = NULL;
    if (number && wheel_is_version(number)) {
        version = xprintf("%s+%s", number, android->wheel_mark);
        char *library = store_library_path(runtime, abi, version), *folder = path_parent(library);
        if (folder_create(folder, error) &&
            wheel_extract_as(wheel, android->in_wheel, library, error) &&
            strcmp(number, android->wheel_version) != 0)
            progress_note("%s %s is untested, and may lack what the probe calls; %s has it",
                          android->wheel, number, android->wheel_version);
        free(folder);
        free(library);
    } else {
        fail_input(error, "it is no wheel of %s for a 64-bit Android; download it again",
                   android->wheel);
    }
    wheel_close(wheel);
    free(number);
    if (!error->kind)
        return version;
    error_add_place(error, "%s", path);
    free(version);
    return NULL;
}

static char *fetch_wheel(const struct runtime *runtime, const struct wheel_platform *platform,
                         struct error *error)
{
    const struct android_package *android = android_of(runtime);
    char *pinned = xprintf("%s+%s", android->wheel_version, android->wheel_mark);
    if (store_has(runtime, platform->abi, pinned))
        return pinned;
    free(pinned);
    char *folder = folder_create_temporary(error);
    if (!folder)
        return NULL;
    const struct runtime holder = {.name = runtime->name,
                                   .package = &(struct runtime_package){.name = android->wheel}};
    struct wheel_request request = wheel_request_for(&holder, android->wheel_version, folder);
    request.platform = platform;
    char *path = wheel_store_download(&request, false, error),
         *added = path ? android_store_add_wheel(runtime, path, error) : NULL;
    if (added)
        progress_note("added %s %s for %s", runtime->name, added, platform->abi);
    else
        error->kind = ERROR_SYSTEM;
    wheel_request_release(&request);
    folder_remove(folder);
    free(folder);
    free(path);
    return added;
}

static bool fetch_aar(const struct runtime *runtime, const char *artifact, const char *version,
                      const char *repositories, bool only_by_name, struct error *error)
{
    char *folder = folder_create_temporary(error);
    if (!folder)
        return false;
    char *path = maven_download(
        repositories, (struct maven_artifact){android_of(runtime)->group, artifact, version},
        folder, error);
    if (path)
        free(store_add_aar(runtime, path, only_by_name, error));
    if (path && error->kind)
        error->kind = ERROR_SYSTEM;
    folder_remove(folder);
    free(folder);
    free(path);
    return !error->kind;
}

static bool has_gpu_apart(const struct android_package *android, const char *version)
{
    return android->gpu_artifact && strverscmp(version, android->gpu_since) >= 0;
}

bool android_store_explain(const struct runtime *runtime, const char *version, const char *abi,
                           struct error *error)
{
    const struct android_package *android = android_of(runtime);
    fail_input(error, "%s%s%s has not been added for %s; run 'perfgate runtimes add' on its AAR",
               runtime->name, *version ? " " : "", version, abi);
    size_t length = strlen(error->message);
    if (android)
        snprintf(error->message + length, sizeof error->message - length,
                 ", or set " MAVEN_VARIABLE " to the address of a Maven repository with %s:%s",
                 android->group, android->artifact);
    return false;
}

char *android_store_fetch(const struct runtime *runtime, const char *version, const char *abi,
                          const char *repositories, struct error *error)
{
    const struct android_package *android = android_of(runtime);
    if (!android) {
        fail_input(error, "%s cannot be fetched for a phone; %s", runtime->name,
                   runtime->package->on_android);
        return NULL;
    }
    if (!repositories && wheel_for(android, version, abi))
        return fetch_wheel(runtime, wheel_for(android, version, abi), error);
    const char *wanted = *version ? version : runtime->package->newest;
    repositories = repositories ? repositories : maven_repositories();
    bool added =
        store_check_version(runtime, wanted, error) &&
        (repositories || android_store_explain(runtime, version, abi, error)) &&
        fetch_aar(runtime, android->artifact, wanted, repositories, false, error) &&
        (!has_gpu_apart(android, wanted) ||
         fetch_aar(runtime, android->gpu_artifact, wanted, repositories, false, error) ||
         error_add_place(error, "%s %s was added, but only for the CPU", runtime->name, wanted));
    return added ? xstrdup(wanted) : NULL;
}

bool android_store_can_provide(const struct runtime *runtime, const char *abi)
{
    const struct android_package *android = android_of(runtime);
    char *added = android ? store_find(runtime, abi, "", &(struct error){0}) : NULL;
    bool can = added || (android && (wheel_for(android, "", abi) || maven_repositories()));
    free(added);
    return can;
}

/* adbd also serves boards that have glibc. */
static bool loads_the_hosts(const json_t *side, const struct device *device)
{
    struct error ignored = {0};
    char *version = library_find_version(side, "", &ignored),
         *library = version ? store_library_path(runtime_of(side), "", version) : NULL;
    bool loads =
        library && device->target->check_library(device, runtime_of(side), library, &ignored);
    free(library);
    free(version);
    return loads;
}

static bool may_fetch(const char *ban, const struct runtime *runtime, const char *version,
                      const char *abi, struct error *error)
{
    interrupt_catch_signals();
    return !ban || fail_input(error,
                              "%s%s%s has not been added for %s, and %s forbids fetching it; run "
                              "'perfgate runtimes add %s%s%s --abi %s' while online, or 'perfgate "
                              "runtimes add FILE.aar'",
                              runtime->name, *version ? " " : "", version, abi, ban, runtime->name,
                              *version ? "==" : "", version, abi);
}

static bool provide_library(const json_t *side, const char *abi, const char *ban,
                            struct error *error)
{
    const struct runtime *runtime = runtime_of(side);
    const char *version = json_text(side, "runtime_version"),
               *wanted = *version ? version : runtime->package->newest;
    const struct wheel_platform *wheel = wheel_for(android_of(runtime), version, abi);
    if (wheel && may_fetch(ban, runtime, version, abi, error))
        free(fetch_wheel(runtime, wheel, error));
    if (!wheel && maven_repositories() && store_check_version(runtime, wanted, error) &&
        may_fetch(ban, runtime, version, abi, error))
        fetch_aar(runtime, android_of(runtime)->artifact, wanted, maven_repositories(),
                  *version != '\0', error);
    return !error->kind;
}

static bool provide_gpu(const json_t *side, const struct device *device, const char *version,
                        const char *ban, struct error *error)
{
    const struct runtime *runtime = runtime_of(side);
    const char *artifact = android_of(runtime)->gpu_artifact;
    string_list files = {0};
    library_list_files(side, device, &files);
    bool has_companions = files.count > 1;
    strings_release(&files);
    if (has_companions)
        return true;
    if (ban || !maven_repositories())
        return fail_input(error,
                          "%s %s has its GPU library in another AAR; run 'perfgate runtimes add "
                          "%s-%s.aar', or let a run fetch it from a repository in " MAVEN_VARIABLE,
                          runtime->name, version, artifact, version);
    interrupt_catch_signals();
    return fetch_aar(runtime, artifact, version, maven_repositories(), false, error);
}

bool android_store_provide(const json_t *side, const struct device *device, const char *ban,
                           struct error *error)
{
    const struct android_package *android = android_of(runtime_of(side));
    if (!android || device->problem || json_has(side, "library"))
        return true;
    const char *abi = device->target->platform(device);
    char *version = *abi ? library_find_version(side, abi, &(struct error){0}) : NULL;
    if (*abi && !version && !loads_the_hosts(side, device) &&
        provide_library(side, abi, ban, error))
        version = library_find_version(side, abi, &(struct error){0});
    if (version && has_gpu_apart(android, version) && strcmp(side_delegate(side), "gpu") == 0)
        provide_gpu(side, device, version, ban, error);
    free(version);
    return !error->kind;
}
