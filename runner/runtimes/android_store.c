#include "runner/runtimes/android_store.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "runner/config/sides.h"
#include "runner/runtimes/aar.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/maven.h"
#include "runner/runtimes/wheel_store.h"
#include "runner/targets/target.h"

#include <stdlib.h>

static const struct android_package *android_of(const struct runtime *runtime)
{
    return runtime->package ? runtime->package->android : NULL;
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
    if (!repositories && abi && store_can_fetch(runtime, abi, version))
        return store_fetch(runtime, abi, version, false, error);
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
    bool can = added || (android && (store_can_fetch(runtime, abi, "") || maven_repositories()));
    free(added);
    return can;
}

static bool provide_library(const json_t *side, const char *abi, const char *ban,
                            struct error *error)
{
    const struct runtime *runtime = runtime_of(side);
    const char *version = json_text(side, "runtime_version"),
               *wanted = *version ? version : runtime->package->newest;
    bool is_wheel = store_can_fetch(runtime, abi, version);
    if (is_wheel && store_may_fetch(ban, runtime, abi, version, error))
        free(store_fetch(runtime, abi, version, false, error));
    if (!is_wheel && maven_repositories() && store_check_version(runtime, wanted, error) &&
        store_may_fetch(ban, runtime, abi, version, error))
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
        return fail_input(
            error,
            "%s %s has its GPU library in another AAR, which has not been added; run 'perfgate "
            "runtimes add %s-%s.aar', or let a run fetch it from a repository in " MAVEN_VARIABLE,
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
    if (*abi && !version && !library_of_host_suits(side, device) &&
        provide_library(side, abi, ban, error))
        version = library_find_version(side, abi, &(struct error){0});
    if (version && has_gpu_apart(android, version) && strcmp(side_delegate(side), "gpu") == 0)
        provide_gpu(side, device, version, ban, error);
    free(version);
    return !error->kind;
}
