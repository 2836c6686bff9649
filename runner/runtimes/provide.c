#include "runner/runtimes/provide.h"

#include "base/environment.h"
#include "runner/config/sides.h"
#include "runner/runner.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/genai.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/wheel_store.h"
#include "runner/targets/target.h"

#include <stdlib.h>

#define OFFLINE_VARIABLE "PERFGATE_OFFLINE"

static const char *build_in(const char *version)
{
    const char *plus = version ? strchr(version, '+') : NULL;
    return plus ? plus + 1 : "";
}

/* The version to fetch, or "" for the newest. NULL if the side has what it needs. */
static const char *missing_version(const json_t *side, const char *platform)
{
    const struct runtime *runtime = runtime_of(side);
    const struct runtime_package *package = runtime->package;
    if (!package || json_has(side, "library") || !store_can_fetch(runtime, platform, ""))
        return NULL;
    const char *wanted = json_text(side, "runtime_version"), *delegate = side_delegate(side);
    bool has_own_build =
        !*wanted && package->tested_build && strcmp(delegate, build_in(package->tested_build)) == 0;
    char *found = *wanted ? NULL : store_find_build(runtime, platform, delegate);
    if (!found && !has_own_build)
        found = store_find(runtime, platform, wanted, &(struct error){0});
    const char *missing = found ? NULL : has_own_build ? package->tested_build : wanted;
    free(found);
    return missing;
}

/* `ban` names what forbids fetching, or is NULL. */
static bool fetch(const struct runtime *runtime, const char *platform, const char *version,
                  const char *ban, struct error *error)
{
    const struct runtime_package *package = runtime->package;
    const char *build = package->has_builds ? build_in(version) : "";
    if (*version && !store_check_version(runtime, version, error))
        return false;
    /* A build is a package of another name, and a misspelt name may be anybody's. */
    if (*build && strcmp(build, build_in(package->tested_build)) != 0)
        return fail_input(
            error,
            "%s %s has not been added, and perfgate does not fetch that build by itself; if you "
            "trust the package %s-%s, run 'perfgate runtimes add %s==%s'",
            runtime->name, version, package->name, build, runtime->name, version);
    if (!store_may_fetch(ban, runtime, platform, version, error))
        return false;
    char *added = store_fetch(runtime, platform, version, *version != '\0', error);
    if (added && *version && strcmp(added, version) != 0)
        fail_input(error, "%s %s is published as version %s; write that as runtime_version",
                   runtime->name, version, added);
    free(added);
    return !error->kind;
}

bool runtimes_provide_on_device(const json_t *side, const struct device *device, const char *ban,
                                struct error *error)
{
    const char *platform = device->target->platform(device);
    if (!platform_is_board(platform))
        return android_store_provide(side, device, ban, error);
    const char *version = device->problem ? NULL : missing_version(side, platform);
    return !version || (!missing_version(side, "") && library_of_host_suits(side, device)) ||
           fetch(runtime_of(side), platform, version, ban, error);
}

static bool provide_for(const struct plan *plan, const struct plan_case *planned,
                        const json_t *side, const char *ban, struct error *error)
{
    bool is_remote = target_of(planned->target)->is_remote;
    const char *version = side && !is_remote ? missing_version(side, "") : NULL;
    if (side && is_remote ? runtimes_provide_on_device(side, planned->device, ban, error)
                          : !version || fetch(runtime_of(side), "", version, ban, error))
        return true;
    if (json_has(side, "git"))
        return error_add_place(error, "%s at commit %.12s", json_text(planned->benchmark, "name"),
                               json_text(side, "git"));
    const json_t *place = json_object_get(side, "runtime_version");
    return error->kind == ERROR_INPUT &&
           config_blame(plan->config, place ? place : planned->benchmark, error);
}

const char *runtimes_ban_on_fetching(bool is_offline)
{
    if (is_offline)
        return "--offline";
    return strcmp(env_or(OFFLINE_VARIABLE, "0"), "0") != 0 ? OFFLINE_VARIABLE : NULL;
}

bool runtimes_provide(const struct plan *plan, bool is_offline, struct error *error)
{
    const char *ban = runtimes_ban_on_fetching(is_offline);
    for (size_t i = 0; i < plan->cases.count && !error->kind; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; side < planned->side_count && !error->kind; side++) {
            json_t *below = genai_onnxruntime_side(planned->sides[side]);
            if (provide_for(plan, planned, planned->sides[side], ban, error))
                provide_for(plan, planned, below, ban, error);
            json_decref(below);
        }
    }
    return !error->kind && runner_check_runtimes(plan, error);
}
