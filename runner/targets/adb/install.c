/* Installing an app, such that the user's own version can be put back. */
#include "runner/targets/adb/app.h"

#include "base/clock.h"
#include "base/sha256.h"
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

#define INSTALLING_NS (180 * NS_PER_S)
#define DOWNGRADE_ADVICE "; only a debuggable app can go back, so give every APK one versionCode"

/* A copy of the user's own version is put back, with its data; anything else is uninstalled. */
static void add_undoing(struct buffer *script, const char *package)
{
    char *name = xprintf("3-app-%.12s", sha256_of(span_of(package)).hex);
    char *copy = xprintf(PHONE_FOLDER "/work/%s.apk", name);
    struct buffer undoing = {0};
    script_add(script,
               "if [ ! -e " PHONE_FOLDER "/undo/%s ]; then paths=$(pm path %w); case $paths in\n"
               " *package:*package:*) echo 'it is installed in several parts, which perfgate "
               "cannot put back; uninstall it'; exit 1;;\n"
               " package:*) mkdir -p " PHONE_FOLDER
               "/work && cp \"${paths#package:}\" %s || exit;;\nesac; fi\n",
               name, package, copy);
    script_add(
        &undoing,
        "if [ -e %s ]; then pm install -r -d -t %s 2>&1 | grep -q Success || echo " UNDO_FAILED
        "Android refused the version of %w that was there before, so install it again; "
        "else pm uninstall %w; fi",
        copy, copy, package, package);
    undo_add(script, name, undoing.data);
    buffer_release(&undoing);
    free(copy);
    free(name);
}

/* Installing compiles by whatever profile is at hand, so both sides are then compiled alike. */
static bool install(struct phone *phone, const char *package, const char *apk,
                    const char *compilation, struct error *error)
{
    if (!apk || json_text_is(phone->installed, package, apk))
        return true;
    struct buffer script = {0};
    add_undoing(&script, package);
    script_add(&script,
               "said=$(pm install -r -d -t -g %w 2>&1); case $said in *Success*) ;; *) echo "
               "\"$said\"; exit 1;; esac\n"
               "pm path %w >/dev/null || { echo 'the APK is of another package'; exit 1; }\n"
               "cmd package compile -f -m %w %w",
               apk, package, compilation, package);
    json_set_text(phone->installed, package, "");
    struct adb_call call = {.extra_ns = INSTALLING_NS};
    bool installed =
        adb_script(&phone->link, script.data, &call, error) &&
        (call.status == 0 ||
         fail_system(error, "could not install %s: %.*s%s", package,
                     SPAN_ARGS(span_trim((struct span){call.output.data, call.output.length})),
                     strstr(buffer_text(&call.output), "VERSION_DOWNGRADE") ? DOWNGRADE_ADVICE
                                                                            : ""));
    if (installed)
        json_set_text(phone->installed, package, apk);
    buffer_release(&call.output);
    buffer_release(&script);
    return installed;
}

bool app_install(struct phone *phone, const struct app_run *app, struct error *error)
{
    char *tests =
        app->test_apk ? xstrndup(app->instrumentation, strcspn(app->instrumentation, "/")) : NULL;
    bool installed = install(phone, app->package, app->apk, app->compilation, error) &&
                     install(phone, tests, app->test_apk, app->compilation, error);
    free(tests);
    return installed;
}
