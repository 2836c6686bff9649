#include "runner/runtimes/wheel_store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "base/progress.h"
#include "runner/runtimes/android_package.h"
#include "runner/runtimes/installer.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/wheel.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORK_PREFIX ".fetching-"
#define ANOTHER_HOME "set PERFGATE_HOME to a folder that you can write"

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
    struct wheel wheel;
    wheel_open(&wheel, path, &(struct error){0});
    for (const struct runtime *const *runtime = runtimes; *runtime && !found; runtime++) {
        if ((*runtime)->package && main_library_among(*runtime, &wheel.members))
            found = *runtime;
        if ((*runtime)->package && suggests(path, *runtime))
            suggested = *runtime;
    }
    wheel_close(&wheel);
    return found ? found : suggested;
}

/* One perfgate's turn at a runtime's part of the store. {0} may be ended. */
struct turn {
    const struct runtime *runtime;
    const char *platform;
    struct lock lock;
    char *folder; /* to work in; beside the versions, so that one can be renamed into place */
    bool only_by_name;
};

static bool fail_to_keep(const char *folder, int cause, struct error *error)
{
    return fail_system(error, "cannot keep a runtime in '%s': %s; " ANOTHER_HOME, folder,
                       strerror(cause));
}

/* By trying again, so that an interrupt ends the wait. */
static bool wait_for_lock(struct turn *turn, const char *path, struct error *error)
{
    for (bool has_waited = false; !interrupted(); has_waited = true) {
        struct error refusal = {0};
        if (lock_folder(&turn->lock, path, &refusal))
            return true;
        if (refusal.kind == ERROR_SYSTEM)
            return fail_system(error, "%s", refusal.message);
        if (!has_waited)
            progress_note("waiting for another perfgate, which is adding %s", turn->runtime->name);
        interruptible_sleep_ns(50 * NS_PER_MS);
    }
    return fail_system(error, "interrupted");
}

/*
 * What a killed perfgate left. Where the file system has no locks its owner may be alive, so it is
 * first taken away whole, and that one fails in place of filing a part.
 */
static void remove_leftovers(const struct turn *turn, const string_list *leftovers)
{
    char *aside = path_join(turn->folder, "leftover");
    for (size_t i = 0; i < leftovers->count; i++) {
        if (rename(leftovers->items[i], aside) == 0)
            folder_remove(aside);
    }
    free(aside);
}

/* NFS locks a file, but not a folder. */
static bool create_lock(const char *store, const char *path, struct error *error)
{
    struct error cause = {0};
    if (!folder_create(store, &cause))
        return fail_system(error, "%.*s; " ANOTHER_HOME, (int)strcspn(cause.message, ";"),
                           cause.message);
    int descriptor = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_to_keep(store, errno, error);
    close(descriptor);
    return true;
}

static bool turn_begin(struct turn *turn, struct error *error)
{
    char *store = store_folder(turn->runtime, turn->platform, ""),
         *lock = path_join(store, ".lock"), *folder = path_join(store, WORK_PREFIX "XXXXXX");
    string_list leftovers = {0};
    if (create_lock(store, lock, error) && wait_for_lock(turn, lock, error)) {
        matches_list(store, WORK_PREFIX "*", &leftovers);
        if (mkdtemp(folder)) {
            turn->folder = xstrdup(folder);
            remove_leftovers(turn, &leftovers);
        } else {
            fail_to_keep(store, errno, error);
        }
    }
    strings_release(&leftovers);
    free(folder);
    free(lock);
    free(store);
    return turn->folder != NULL;
}

static void turn_end(struct turn *turn)
{
    if (turn->folder)
        folder_remove(turn->folder);
    free(turn->folder);
    lock_release(&turn->lock);
}

/* For a phone, the other project whose wheel holds the runtime; else NULL. */
static const struct android_package *holder_for(const struct runtime *runtime, const char *platform)
{
    return platform_is_phone(platform) ? runtime->package->android : NULL;
}

/* The one that is fetched where none is named, if the index has it. The caller frees it. */
static char *best_version(const struct runtime *runtime, const char *platform)
{
    const struct android_package *holder = holder_for(runtime, platform);
    return holder ? xprintf("%s+%s", holder->wheel_version, holder->wheel_mark)
                  : xstrdup(runtime->package->newest);
}

bool store_can_fetch(const struct runtime *runtime, const char *platform, const char *version)
{
    const struct android_package *holder = holder_for(runtime, platform);
    if (runtime->package->comes_as_build || !platform_has_wheels(platform))
        return false;
    if (!holder || !holder->wheel)
        return !platform_is_phone(platform);
    char *pinned = best_version(runtime, platform);
    bool can = !*version || strcmp(version, pinned) == 0;
    free(pinned);
    return can;
}

static bool check_fit(const char *platform, struct wheel *wheel, const char *library,
                      struct error *error)
{
    struct error misfit = {0};
    char *tags = wheel_platforms(wheel);
    bool fits = library ? platform_check_library(platform, library, "its library", &misfit)
                        : platform_check_tags(platform, tags, &misfit);
    free(tags);
    return fits ||
           fail_input(
               error, "%s%s", misfit.message,
               strchr(misfit.message, ';')
                   ? ""
                   : "; give a wheel for that platform, or, to use this wheel on a phone or board, "
                     "unzip it and name its library under 'library:' in that benchmark");
}

static bool unpack(const struct turn *turn, struct wheel *wheel, const char *folder,
                   struct error *error)
{
    const struct runtime *runtime = turn->runtime;
    const struct runtime_package *package = runtime->package;
    const struct android_package *holder = holder_for(runtime, turn->platform);
    const string_list *members = &wheel->members;
    const char *main = holder ? holder->in_wheel : main_library_among(runtime, members);
    char *library = path_join(folder, package->library);
    if (check_fit(turn->platform, wheel, NULL, error) && !main)
        fail_input(error, "the wheel holds no %s; give the %s wheel for Linux", package->in_wheel,
                   package->name);
    if (!error->kind && folder_create(folder, error) &&
        wheel_extract_as(wheel, main, library, error))
        check_fit(turn->platform, wheel, library, error);
    for (size_t i = 0; !holder && !error->kind && i < members->count; i++) {
        if (store_is_companion(runtime, path_name(members->items[i])))
            wheel_extract(wheel, members->items[i], folder, error);
    }
    free(library);
    return !error->kind;
}

static bool put_in_store(const struct turn *turn, struct wheel *wheel, const char *version,
                         struct error *error)
{
    char *copy = path_join(turn->folder, "copy"),
         *place = store_folder(turn->runtime, turn->platform, version);
    bool is_filed = unpack(turn, wheel, copy, error) &&
                    store_mark(copy, turn->only_by_name, error) &&
                    store_put_in_place(copy, place, error);
    free(place);
    free(copy);
    return is_filed;
}

/* Under which it is filed. The caller frees it, also on failure. */
static char *version_of(const struct turn *turn, struct wheel *wheel, struct error *error)
{
    const struct android_package *holder = holder_for(turn->runtime, turn->platform);
    char *version = wheel_version(wheel, !holder && turn->runtime->package->has_builds, error);
    if (version && !(holder && wheel_is_version(version)))
        store_check_version(turn->runtime, version, error);
    if (!version || error->kind || !holder)
        return version;
    if (strcmp(version, holder->wheel_version) != 0)
        progress_note("%s %s is untested, and may lack functions that perfgate calls; the tested "
                      "version is %s",
                      holder->wheel, version, holder->wheel_version);
    char *marked = xprintf("%s+%s", version, holder->wheel_mark);
    free(version);
    return marked;
}

/* A version that is there may be in use by a run, so only the user's own file replaces it. */
static char *add(const struct turn *turn, struct wheel *wheel, bool replaces, struct error *error)
{
    char *version = version_of(turn, wheel, error);
    if (!error->kind && (replaces || !store_has(turn->runtime, turn->platform, version)))
        put_in_store(turn, wheel, version, error);
    if (!error->kind)
        return version;
    free(version);
    return NULL;
}

static void warn_if_untested(const struct runtime *runtime, const char *version)
{
    char *warning = version ? store_untested_warning(runtime, version) : NULL;
    if (warning)
        progress_note("%s", warning);
    free(warning);
}

/* The first that takes its tags, or else the host, which will say why it does not. */
static const char *const *platform_for(const struct runtime *runtime, struct wheel *wheel)
{
    char *tags = wheel_platforms(wheel);
    const char *const *platform = store_platforms;
    while (*platform &&
           !(store_can_fetch(runtime, *platform, "") && platform_takes_tags(*platform, tags) &&
             (!holder_for(runtime, *platform) ||
              strings_contain(&wheel->members, holder_for(runtime, *platform)->in_wheel))))
        platform++;
    /* A wheel for the host's processor is meant for the host, whatever glibc it asks for. */
    bool is_hosts =
        !*platform || (platform_is_board(*platform) &&
                       span_equals(platform_processor(*platform), platform_processor("")));
    free(tags);
    return is_hosts ? store_platforms : platform;
}

char *store_add_wheel(const struct runtime *runtime, const char *path, const char *const **platform,
                      struct error *error)
{
    struct wheel wheel;
    *platform = wheel_open(&wheel, path, error) ? platform_for(runtime, &wheel) : store_platforms;
    struct turn turn = {.runtime = runtime, .platform = **platform};
    char *version =
        !error->kind && turn_begin(&turn, error) ? add(&turn, &wheel, true, error) : NULL;
    wheel_close(&wheel);
    turn_end(&turn);
    warn_if_untested(runtime, version);
    if (!version)
        error_add_place(error, "%s", path);
    return version;
}

/* For that version, or with "" for the newest of those tested that the platform can have. */
static struct wheel_request request_for(const struct turn *turn, const char *version)
{
    const struct runtime_package *package = turn->runtime->package;
    const struct android_package *holder = holder_for(turn->runtime, turn->platform);
    version = holder ? holder->wheel_version : version;
    size_t length = strcspn(version, package->has_builds ? "+" : "");
    struct wheel_request request = {
        .runtime = turn->runtime->name,
        .platform = turn->platform,
        .project = holder ? xstrdup(holder->wheel) : store_project(package, version),
        .python = "3.11",
        .folder = turn->folder,
    };
    request.requirement =
        *version ? xprintf("%s==%.*s", request.project, (int)length, version)
                 : xprintf("%s>=%s,<=%s", request.project, package->oldest, package->newest);
    return request;
}

/* By pip or uv. Gives what installer_download() does. */
static char *download(struct wheel_request *request, bool is_untested, struct error *error)
{
    struct installer installer;
    if (!installer_find(&installer)) {
        fail_system(error,
                    "fetching %s needs pip (20.3 or later) or uv, and neither is on the PATH; "
                    "install one, as with 'apt install python3-pip', or add a wheel of %s with "
                    "'perfgate runtimes add FILE.whl'",
                    request->runtime, request->project);
        return NULL;
    }
    progress_note("fetching %s with %s; it is kept for later runs", request->requirement,
                  installer.is_uv ? "uv" : "pip");
    char *path = installer_download(&installer, request, error);
    /* A later release may have dropped the Python for which all the tested ones have a wheel. */
    if (!path && is_untested && !interrupted()) {
        request->python = "3.14";
        path = installer_download(&installer, request, &(struct error){0});
        if (path)
            *error = (struct error){0};
    }
    strings_release(&installer.command);
    return path;
}

static char *download_and_add(const struct turn *turn, const char *wanted, struct error *error)
{
    const struct runtime *runtime = turn->runtime;
    struct wheel_request request = request_for(turn, wanted);
    char *path = download(&request, store_is_untested(runtime, wanted), error), *version = NULL;
    if (path) {
        progress_status("unpacking %s", runtime->name);
        struct wheel wheel;
        version = wheel_open_download(&wheel, path, error) ? add(turn, &wheel, false, error) : NULL;
        wheel_close(&wheel);
    }
    if (version) {
        progress_note("added %s %s%s%.*s", runtime->name, version, *turn->platform ? " for " : "",
                      SPAN_ARGS(platform_family(turn->platform)));
        warn_if_untested(runtime, version);
    } else if (path) {
        error->kind = ERROR_SYSTEM;
        error_add_place(error, "the wheel that was downloaded for %s", request.requirement);
    }
    free(request.project);
    free(request.requirement);
    free(path);
    return version;
}

static char *find_newest(const struct turn *turn)
{
    return store_find(turn->runtime, turn->platform, "", &(struct error){0});
}

/* A version that spares the download, or NULL. `before` was the newest when it was asked for. */
static char *find_enough(const struct turn *turn, const char *version, const char *before)
{
    char *best = *version ? xstrdup(version) : best_version(turn->runtime, turn->platform);
    if (store_has(turn->runtime, turn->platform, best))
        return best;
    free(best);
    return *version || before ? NULL : find_newest(turn);
}

char *store_fetch(const struct runtime *runtime, const char *platform, const char *version,
                  bool only_by_name, struct error *error)
{
    if (*version && !holder_for(runtime, platform) && !store_check_version(runtime, version, error))
        return NULL;
    struct turn turn = {.runtime = runtime, .platform = platform, .only_by_name = only_by_name};
    char *before = *version ? NULL : find_newest(&turn),
         *added = find_enough(&turn, version, before);
    /* Whoever had the turn before may have fetched it. */
    if (!added && turn_begin(&turn, error)) {
        added = find_enough(&turn, version, before);
        added = added ? added : download_and_add(&turn, version, error);
    }
    free(before);
    char *folder = added && !only_by_name ? store_folder(runtime, platform, added) : NULL;
    if (folder && !store_mark(folder, false, error)) {
        free(added);
        added = NULL;
    }
    free(folder);
    turn_end(&turn);
    if (!added && interrupted()) {
        *error = (struct error){0};
        fail_system(error, "interrupted while fetching %s; nothing was added", runtime->name);
    }
    return added;
}

bool store_may_fetch(const char *ban, const struct runtime *runtime, const char *platform,
                     const char *version, struct error *error)
{
    if (!ban) {
        interrupt_catch_signals();
        return true;
    }
    char *project = store_project(runtime->package, version);
    fail_input(error,
               "%s%s%s has not been added%s%s, and %s forbids fetching it; run 'perfgate runtimes "
               "add %s%s%s%s%s' while online, or 'perfgate runtimes add %s%s",
               runtime->name, *version ? " " : "", version, *platform ? " for " : "", platform, ban,
               runtime->name, *version ? "==" : "", version, *platform ? " --abi " : "", platform,
               platform_is_phone(platform) ? "FILE.aar'" : "FILE.whl' on a wheel of ",
               platform_is_phone(platform) ? "" : project);
    free(project);
    return false;
}
