#include "runner/runtimes/android_app.h"

#include "base/clock.h"
#include "base/file.h"
#include "runner/runtimes/runtime.h"
#include "runner/runtimes/timing.h"
#include "runner/targets/adb/apk.h"
#include "runner/targets/adb/app.h"

#include <stdlib.h>

#define DEFAULT_DURATION_NS (3 * NS_PER_S)

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *package = json_object_get(side, "package");
    if (json_has(side, "activity") == json_has(side, "instrumentation"))
        return config_fail(config, package, error,
                           "an app needs either an activity or an instrumentation to start; give "
                           "exactly one, as in activity: .MainActivity");
    if (json_has(side, "test_apk") && !json_has(side, "instrumentation"))
        return config_fail(config, json_object_get(side, "test_apk"), error,
                           "test_apk is used only to run an instrumentation; add the key "
                           "instrumentation, or remove test_apk");
    return timing_check(config, json_object_get(side, "timing"), true, error);
}

json_t *android_app_to_install(const char *name, const char *apk, struct error *error)
{
    struct apk_manifest manifest = apk_manifest_of_file(apk);
    char *path = path_absolute(apk);
    json_t *benchmark = NULL;
    if (manifest.package)
        benchmark = json_pack("{s:s,s:s,s:o,s:o}", "name", name, "activity", ".None", "package",
                              json_printable(span_of(manifest.package)), "apk",
                              json_printable(span_of(path)));
    else
        fail_input(error, "'%s' %s; give an app's .apk file, and not an .aab", apk,
                   file_exists(apk) ? "has no readable AndroidManifest.xml" : "does not exist");
    free(path);
    apk_manifest_release(&manifest);
    return benchmark;
}

static struct app_run describe(const struct workload *workload)
{
    const json_t *side = workload->side;
    return (struct app_run){
        .package = json_text(side, "package"),
        .apk = workload->apk,
        .test_apk = workload->test_apk,
        .compilation = json_has(side, "compilation") ? json_text(side, "compilation") : "speed",
        .activity = json_has(side, "activity") ? workload->arguments.items[0] : NULL,
        .instrumentation = workload->arguments.items[0],
        .duration_ns = (int64_t)json_number_or(side, "duration", DEFAULT_DURATION_NS)};
}

static bool install(const struct workload *workload, struct error *error)
{
    const struct app_run app = describe(workload);
    struct phone *phone = phone_of(workload->device);
    return app_install(phone, &app, error) &&
           phone_note_debuggable(phone, app.package, workload->description, error);
}

static bool run_once(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    json_t *extras = json_object(), *value;
    const char *name;
    json_object_foreach (json_object_get(workload->side, "extras"), name, value) {
        char *filled = workload_fill_placeholders(workload, json_string_value(value));
        json_object_set_new_nocheck(extras, name, json_string_nocheck(filled));
        free(filled);
    }
    struct app_run app = describe(workload);
    app.extras = extras;
    app.until = json_has(workload->side, "until")
                    ? pattern_compile(json_text(workload->side, "until"), error)
                    : NULL;
    bool ran = !error->kind && app_run_once(launch, &app, error);
    pattern_free(app.until);
    json_decref(extras);
    return ran;
}

static bool configure(struct workload *workload, struct error *error)
{
    static const char *const described[] = {"package", "activity", "instrumentation",
                                            "compilation"};
    const json_t *side = workload->side;
    if (json_has(workload->device->entry, "cpus"))
        return fail_input(error, "an app cannot be pinned to CPUs from outside; run this benchmark "
                                 "on a target that does not set cpus");
    const char *start =
        json_text(side, json_has(side, "activity") ? "activity" : "instrumentation");
    strings_take(&workload->arguments, strchr(start, '/')
                                           ? xstrdup(start)
                                           : xprintf("%s/%s", json_text(side, "package"), start));
    for (size_t i = 0; i < COUNT_OF(described); i++) {
        if (json_has(side, described[i]))
            json_set_text(workload->description, described[i], json_text(side, described[i]));
    }
    if (json_has(side, "extras"))
        json_add_document(&workload->identity, json_object_get(side, "extras"));
    if (json_has(side, "apk"))
        workload->apk = workload_deliver_one(workload, json_text(side, "apk"), error);
    if (json_has(side, "test_apk") && !error->kind)
        workload->test_apk = workload_deliver_one(workload, json_text(side, "test_apk"), error);

    workload->make_ready = install;
    workload->run_without_probe = run_once;
    workload->reads_logcat = true;
    workload->marking_process = json_text(side, "package");
    workload->is_timed_by_marks = !json_at(side, "timing.pattern");
    if (json_at(side, "timing.section"))
        json_set_text(workload->description, "inference_slices",
                      json_text(json_object_get(side, "timing"), "section"));
    else if (workload->is_timed_by_marks)
        json_set_flag(workload->description, "latency_is_traced", true);
    return !error->kind && timing_configure(workload, error);
}

const struct runtime android_app_runtime = {
    .name = "android-app",
    .required_key = "package",
    .keys =
        "apk package activity instrumentation test_apk extras duration until compilation timing "
        "metrics",
    .default_delegate = "",
    .shows_operators = true,
    .check = check,
    .configure = configure,
};
