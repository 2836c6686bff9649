/* Installing an app, such that it is the one measured and the user's own can be put back. */
#include "runner/targets/adb/app.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "base/units.h"
#include "runner/targets/adb/apk.h"
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

#define INSTALLING_NS (180 * NS_PER_S)
#define GRANTS_REFUSED "INSTALL_GRANT_RUNTIME_PERMISSIONS"
#define MAKERS_SWITCHES                                                                   \
    "switch on 'Install via USB' and 'USB debugging (Security settings)' in the phone's " \
    "developer options"

static const char *const remedies[][2] = {
    {"VERSION_DOWNGRADE",
     "only a debuggable app can be downgraded, so give every APK the same versionCode"},
    {"USER_RESTRICTED", MAKERS_SWITCHES ", and accept any prompt on the phone"},
    {"SecurityException", MAKERS_SWITCHES},
    {"VERIFICATION_FAILURE", "switch off 'Verify apps over USB' in the phone's developer options"},
    {"UPDATE_INCOMPATIBLE",
     "sign every APK with the same key, or uninstall the app from the phone"},
    {"INSUFFICIENT_STORAGE", "free some space on the phone"},
    {"NO_MATCHING_ABIS", "build the app for an ABI that 'perfgate devices' lists"},
};

/* An APK is delivered by itself. */
static const char *path_here(const struct phone *phone, const char *apk)
{
    for (size_t i = 0; i < phone->remote.delivered.count; i++) {
        const struct delivered *set = &phone->remote.delivered.items[i];
        if (span_starts_with(span_of(apk), set->folder))
            return set->files.paths.items[0];
    }
    return "";
}

/* A macrobenchmark instruments itself, and drives the app from outside. */
static bool instruments(const struct apk_manifest *manifest, const char *package)
{
    return manifest->instrumented.count == 0 || strings_contain(&manifest->instrumented, package) ||
           strings_contain(&manifest->instrumented, or_empty(manifest->package));
}

/* Else it would install beside the app that is started, and both sides would measure that one. */
static bool check_package(const struct phone *phone, const char *apk, const char *package,
                          const char *tested, struct error *error)
{
    if (!apk)
        return true;
    const char *path = path_here(phone, apk);
    struct apk_manifest manifest = apk_manifest_of_file(path);
    if (manifest.package && !same_text(manifest.package, package))
        fail_input(error,
                   "'%s' holds the package %s, but %s would be started; correct the benchmark, or "
                   "give another APK",
                   path_name(path), manifest.package, package);
    else if (tested && !instruments(&manifest, tested))
        fail_input(error, "'%s' tests the package %s, and not %s; give the test APK of that build",
                   path_name(path), manifest.instrumented.items[0], tested);
    apk_manifest_release(&manifest);
    return !error->kind;
}

static bool check_activity(const struct app_run *app, struct error *error)
{
    struct span activity = span_of(or_empty(app->activity));
    return !app->apk || !app->activity ||
           (span_take(&activity, app->package) && span_take(&activity, "/")) ||
           fail_input(error,
                      "the activity %s is not of the package %s, so the APK would not be "
                      "measured; leave the package and the slash out of the activity's name",
                      app->activity, app->package);
}

/*
 * A copy of the user's own version is put back, with its data; anything else is uninstalled. A copy
 * that Android refuses may be the only one, so it is moved out of what perfgate removes.
 */
static void add_undoing(struct buffer *script, const char *package, const char *name,
                        const char *copy)
{
    script_add(script,
               "if [ ! -e " PHONE_FOLDER "/undo/%s ]; then paths=$(pm path %w); case $paths in\n"
               " *package:*package:*) echo 'the app is already installed in several parts (split "
               "APKs), which perfgate could not restore afterwards; uninstall it first'; exit 1;;\n"
               " package:*) mkdir -p " PHONE_FOLDER
               "/apps && cp \"${paths#package:}\" %s || exit;;\nesac; fi\n",
               name, package, copy);
    char *undoing = script_of(
        "package=%w copy=%s kept=" PHONE_FOLDER "-kept-$EPOCHREALTIME.apk\n"
        "[ -e $copy ] || { pm uninstall \"$package\"; exit; }\n"
        "now=$(pm path \"$package\"); cmp -s $copy \"${now#package:}\" && exit\n"
        "pm install -r -d -t $copy 2>&1 | grep -q Success && exit\n"
        "mv $copy $kept; echo \"" UNDO_FAILED "Android refused the version of $package that "
        "was there before, which is kept as $kept; to go back, uninstall the app, which "
        "loses its data, and run 'adb shell pm install -t $kept'\"",
        package, copy);
    undo_add(script, name, undoing);
    free(undoing);
}

/*
 * Grants outlive an update, so an app that was there before keeps just those that its user gave.
 * Installing compiles by whatever profile is at hand, so both sides are then compiled alike.
 */
static bool call_installer(struct phone *phone, const char *package, const char *apk,
                           const char *compilation, struct link_call *call, struct error *error)
{
    const struct formatted name = format_text("3-app-%.12s", sha256_of(span_of(package)).hex),
                           copy = format_text(PHONE_FOLDER "/apps/%s.apk", name.text);
    struct buffer script = {0};
    add_undoing(&script, package, name.text, copy.text);
    bool ended = link_script(
        &phone->remote.link, call, error,
        "%sgrant=%s; [ ! -e %s ] || grant=\n"
        "said=$(pm install -r -d -t $grant %w 2>&1); case $said in *Success*) ;; *) echo "
        "\"$said\"; exit 1;; esac\n"
        "now=$(pm path %w); cmp -s %w \"${now#package:}\" ||"
        " { echo 'the APK is of another package, and is now installed as that; correct the "
        "package in the benchmark'; exit 1; }\n"
        "cmd package compile -f -m %w %w",
        script.data, phone->refuses_grants ? "" : "-g", copy.text, apk, package, apk, compilation,
        package);
    buffer_release(&script);
    return ended;
}

static bool fail_to_install(const char *package, const char *said, struct error *error)
{
    const char *stack = strstr(said, "\n\tat "), *remedy = NULL;
    struct span cause =
        span_trim((struct span){said, stack ? (size_t)(stack - said) : strlen(said)});
    for (size_t i = 0; i < COUNT_OF(remedies) && !remedy; i++)
        remedy = span_contains(cause, remedies[i][0]) ? remedies[i][1] : NULL;
    return fail_system(error, "could not install %s: %.*s%s%s", package, SPAN_ARGS(cause),
                       remedy ? "; " : "", or_empty(remedy));
}

static bool install(struct phone *phone, const char *package, const char *apk,
                    const char *compilation, struct error *error)
{
    if (!apk || json_text_is(phone->installed, package, apk))
        return true;
    json_set_text(phone->installed, package, "");
    struct link_call call = {.extra_ns = INSTALLING_NS};
    bool ended = call_installer(phone, package, apk, compilation, &call, error);
    if (ended && !phone->refuses_grants && strstr(buffer_text(&call.output), GRANTS_REFUSED)) {
        phone->refuses_grants = true;
        progress_note("%s: the phone lets adb grant no permissions, so %s gets none; if the app "
                      "needs any, " MAKERS_SWITCHES,
                      phone->remote.link.serial, package);
        ended = call_installer(phone, package, apk, compilation, &call, error);
    }
    bool installed =
        ended && (call.status == 0 || fail_to_install(package, buffer_text(&call.output), error));
    if (installed)
        json_set_text(phone->installed, package, apk);
    buffer_release(&call.output);
    return installed;
}

bool app_install(struct phone *phone, const struct app_run *app, struct error *error)
{
    char *tests =
        app->test_apk ? xstrndup(app->instrumentation, strcspn(app->instrumentation, "/")) : NULL;
    bool installed = check_package(phone, app->apk, app->package, NULL, error) &&
                     check_package(phone, app->test_apk, tests, app->package, error) &&
                     check_activity(app, error) &&
                     (phone_allows(phone, "dark_screen") || phone_wake(phone, error)) &&
                     install(phone, app->package, app->apk, app->compilation, error) &&
                     install(phone, tests, app->test_apk, app->compilation, error);
    free(tests);
    return installed;
}

bool phone_note_debuggable(struct phone *phone, const char *package, json_t *description,
                           struct error *error)
{
    if (json_has(description, "is_debuggable"))
        return true;
    struct link_call call = {0};
    bool asked = link_script(&phone->remote.link, &call, error,
                             "dumpsys package %w | grep -q ' flags=.* DEBUGGABLE '", package);
    if (asked)
        json_set_flag(description, "is_debuggable", call.status == 0);
    buffer_release(&call.output);
    return asked;
}
