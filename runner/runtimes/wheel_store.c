#include "runner/runtimes/wheel_store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "base/progress.h"
#include "runner/runtimes/host_platform.h"
#include "runner/runtimes/installer.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/store.h"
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

/* One perfgate's turn at a runtime's part of the store. {0} may be ended. */
struct turn {
    const struct runtime *runtime;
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
    char *store = store_folder(turn->runtime, "", ""), *lock = path_join(store, ".lock"),
         *folder = path_join(store, WORK_PREFIX "XXXXXX");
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

static bool unpack(const struct runtime *runtime, struct wheel *wheel, const char *folder,
                   struct error *error)
{
    const struct runtime_package *package = runtime->package;
    string_list members = {0};
    wheel_list(wheel, "", &members);
    const char *main = main_library_among(runtime, &members);
    char *platforms = wheel_platforms(wheel), *library = path_join(folder, package->library);
    if (host_check_tags(platforms, error) && !main)
        fail_input(error, "it holds no %s; give the %s wheel for Linux", package->in_wheel,
                   package->name);
    if (!error->kind && folder_create(folder, error) &&
        wheel_extract_as(wheel, main, library, error))
        host_check_library(library, error);
    for (size_t i = 0; !error->kind && i < members.count; i++) {
        if (store_is_companion(runtime, path_name(members.items[i])))
            wheel_extract(wheel, members.items[i], folder, error);
    }
    strings_release(&members);
    free(platforms);
    free(library);
    return !error->kind;
}

static bool put_in_store(const struct turn *turn, struct wheel *wheel, const char *version,
                         struct error *error)
{
    char *copy = path_join(turn->folder, "copy"), *mark = path_join(copy, STORE_ONLY_BY_NAME),
         *place = store_folder(turn->runtime, "", version);
    bool is_filed = unpack(turn->runtime, wheel, copy, error) &&
                    (!turn->only_by_name || file_write(mark, span_of(""), error)) &&
                    store_put_in_place(copy, place, error);
    free(place);
    free(mark);
    free(copy);
    return is_filed;
}

/* A version that is there may be in use by a run, so only the user's own file replaces it. */
static char *add(const struct turn *turn, struct wheel *wheel, bool replaces, struct error *error)
{
    const struct runtime *runtime = turn->runtime;
    char *version = wheel ? wheel_version(wheel, runtime->package->has_builds, error) : NULL;
    if (version && store_check_version(runtime, version, error) &&
        (replaces || !store_has(runtime, "", version)))
        put_in_store(turn, wheel, version, error);
    wheel_close(wheel);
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

char *store_add_wheel(const struct runtime *runtime, const char *path, struct error *error)
{
    struct turn turn = {.runtime = runtime};
    struct wheel *wheel = wheel_open(path, error);
    char *version = NULL;
    if (wheel && turn_begin(&turn, error))
        version = add(&turn, wheel, true, error);
    else
        wheel_close(wheel);
    turn_end(&turn);
    warn_if_untested(runtime, version);
    if (!version)
        error_add_place(error, "%s", path);
    return version;
}

char *wheel_store_download(struct wheel_request *request, bool is_untested, struct error *error)
{
    struct installer installer;
    if (!installer_find(&installer)) {
        fail_system(error,
                    "fetching %s takes pip (20.3 or later) or uv, and neither is on the PATH; "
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
    struct wheel_request request = wheel_request_for(runtime, wanted, turn->folder);
    char *path = wheel_store_download(&request, store_is_untested(runtime, wanted), error),
         *version = NULL;
    if (path) {
        progress_status("unpacking %s", runtime->name);
        version = add(turn, folder_exists(path) ? wheel_open_folder(path) : wheel_open(path, error),
                      false, error);
    }
    if (version) {
        progress_note("added %s %s", runtime->name, version);
        warn_if_untested(runtime, version);
    } else if (path) {
        error->kind = ERROR_SYSTEM;
        error_add_place(error, "the wheel that came for %s", request.requirement);
    }
    wheel_request_release(&request);
    free(path);
    return version;
}

static bool take_mark_off(const struct runtime *runtime, const char *version, struct error *error)
{
    char *folder = store_folder(runtime, "", version),
         *mark = path_join(folder, STORE_ONLY_BY_NAME);
    bool is_off = !file_exists(mark) || unlink(mark) == 0 || fail_to_keep(folder, errno, error);
    free(mark);
    free(folder);
    return is_off;
}

/* A version that spares the download, or NULL. `before` was the newest when it was asked for. */
static char *find_enough(const struct runtime *runtime, const char *version, const char *before)
{
    const char *best = *version ? version : runtime->package->newest;
    if (store_has(runtime, "", best))
        return xstrdup(best);
    return *version || before ? NULL : store_find(runtime, "", "", &(struct error){0});
}

char *store_fetch(const struct runtime *runtime, const char *version, bool only_by_name,
                  struct error *error)
{
    if (*version && !store_check_version(runtime, version, error))
        return NULL;
    struct turn turn = {.runtime = runtime, .only_by_name = only_by_name};
    char *before = *version ? NULL : store_find(runtime, "", "", &(struct error){0}),
         *added = find_enough(runtime, version, before);
    /* Whoever had the turn before may have fetched it. */
    if (!added && turn_begin(&turn, error)) {
        added = find_enough(runtime, version, before);
        added = added ? added : download_and_add(&turn, version, error);
    }
    free(before);
    if (added && !only_by_name && !take_mark_off(runtime, added, error)) {
        free(added);
        added = NULL;
    }
    turn_end(&turn);
    if (!added && interrupted()) {
        *error = (struct error){0};
        fail_system(error, "interrupted while fetching %s; nothing was added", runtime->name);
    }
    return added;
}
