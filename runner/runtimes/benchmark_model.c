/*
 * TFLite's own benchmark, as its prebuilt program or its APK, and LiteRT 2's program of the same
 * name. One run of it is one launch.
 */
#include "runner/runtimes/runtime.h"

#include "base/clock.h"
#include "base/file.h"
#include "runner/config/sides.h"
#include "runner/runtimes/benchmark_results.h"
#include "runner/runtimes/tflite_shapes.h"
#include "runner/targets/adb/app.h"

#include <stdlib.h>

#define PACKAGE "org.tensorflow.lite.benchmark"
#define WARM_UP "--warmup_min_secs="

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    if (json_has(side, "program") == json_has(side, "apk"))
        return config_fail(config, json_object_get(side, "model"), error,
                           "benchmark-model needs either program (the benchmark_model binary) or "
                           "apk (its Android app); give exactly one");
    if (json_text_is(side, "delegate", "external") != json_has(side, "delegate_library"))
        return config_fail(config,
                           json_object_get(side, json_has(side, "delegate_library")
                                                     ? "delegate_library"
                                                     : "delegate"),
                           error, "delegate: external and delegate_library go together; give both");
    if (json_has(side, "apk") && json_has(side, "delegate_library"))
        return config_fail(config, json_object_get(side, "delegate_library"), error,
                           "Android does not let an app load a library from outside its APK; give "
                           "program in place of apk, as in 'program: path/to/benchmark_model'");
    return true;
}

/* `start` is a flag's name, with its dashes. */
static bool is_given(const json_t *side, const char *start)
{
    const json_t *flags = json_object_get(side, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++) {
        if (span_starts_with(span_of(json_text_at(flags, i)), start))
            return true;
    }
    return false;
}

/* It may be another machine's, so its bytes tell. For a script around it, a flag of its own does.
 */
static bool is_literts(const json_t *side)
{
    struct span content;
    if (!json_has(side, "program") ||
        !file_map(json_text(side, "program"), &content, &(struct error){0}))
        return false;
    bool has_heading = span_contains(content, LITERT_RESULTS_HEADING);
    file_unmap(&content);
    return has_heading || is_given(side, "--use_cpu");
}

static bool check_fit(const struct workload *workload, bool by_litert, struct error *error)
{
    const char *delegate = side_delegate(workload->side);
    bool is_npu = strcmp(delegate, "npu") == 0;
    if (!by_litert && is_npu)
        return fail_input(
            error, "this is TFLite's benchmark_model, which has no delegate npu; "
                   "set program to LiteRT's benchmark_model, which is built from litert/tools");
    if (!by_litert)
        return is_given(workload->side, "--input_layer_shape") ||
               tflite_shapes_check(workload->model,
                                   "give --input_layer and --input_layer_shape under flags", error);
    if (!is_npu && strcmp(delegate, "gpu") != 0 && strcmp(delegate, "xnnpack") != 0)
        return fail_input(error,
                          "this is LiteRT's benchmark_model, which has no delegate %s; ask for "
                          "xnnpack, gpu or npu, or set program to TFLite's benchmark_model, which "
                          "is built from tflite/tools/benchmark",
                          delegate);
    return tflite_shapes_check(
        workload->model, "LiteRT's benchmark_model cannot set that size, so use runtime: litert",
        error);
}

/* The CPU, by XNNPACK, is on unless a flag says otherwise. */
static void add_accelerator(struct workload *workload)
{
    static const char *const vendors_folders[] = {"--dispatch_library_path=",
                                                  "--compiler_plugin_library_path="};
    const char *delegate = side_delegate(workload->side);
    if (strcmp(delegate, "xnnpack") != 0)
        strings_take(&workload->arguments, xprintf("--use_%s=true", delegate));
    for (size_t i = 0; i < COUNT_OF(vendors_folders); i++) {
        if (strcmp(delegate, "npu") == 0 && workload->files_folder &&
            !is_given(workload->side, vendors_folders[i]))
            strings_take(&workload->arguments,
                         xprintf("%s%s", vendors_folders[i], workload->files_folder));
    }
}

static bool add_delegate(struct workload *workload, struct error *error)
{
    const char *delegate = side_delegate(workload->side);
    string_list *arguments = &workload->arguments;
    if (strcmp(delegate, "external") == 0) {
        char *library =
            workload_deliver_one(workload, json_text(workload->side, "delegate_library"), error);
        strings_take(arguments, xprintf("--external_delegate_path=%s", library ? library : ""));
        free(library);
    } else if (strcmp(delegate, "none") == 0) {
        /* Left out, XNNPACK is still applied. */
        strings_add(arguments, "--use_xnnpack=false");
    } else {
        strings_take(arguments, xprintf("--use_%s=true", delegate));
    }
    if (strcmp(delegate, "hexagon") == 0 && workload->files_folder)
        strings_take(arguments, xprintf("--hexagon_lib_path=%s", workload->files_folder));
    return !error->kind;
}

/*
 * Its counts are minimums, and a later flag does not override an earlier, so the user's come first.
 */
static void add_flags(struct workload *workload)
{
    static const char *const usual[] = {"--warmup_runs=2", WARM_UP "0.1", "--num_runs=8",
                                        "--min_secs=0.2"};
    const json_t *flags = json_object_get(workload->side, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++) {
        strings_add(&workload->arguments, json_text_at(flags, i));
        buffer_printf(&workload->identity, " %s", json_text_at(flags, i));
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        char *name = xstrndup(usual[i], strcspn(usual[i], "=") + 1);
        if (!is_given(workload->side, name))
            strings_add(&workload->arguments, usual[i]);
        free(name);
    }
    strings_take(&workload->arguments, xprintf("--num_threads=%d", side_threads(workload->side)));
    if (workload->period_ns > 0)
        strings_take(&workload->arguments,
                     xprintf("--run_frequency=%g", (double)NS_PER_S / (double)workload->period_ns));
}

static bool install_apk(const struct workload *workload, struct error *error)
{
    return app_install(
        phone_of(workload->device),
        &(struct app_run){.package = PACKAGE, .apk = workload->apk, .compilation = "speed"}, error);
}

static bool run_apk(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    struct buffer flags = {0};
    /* A phone raises its clocks for the first seconds of an app. */
    bool outlasts_boost = launch->purpose == LAUNCH_TIMED && !is_given(workload->side, WARM_UP);
    for (size_t i = 0; i < workload->arguments.count; i++) {
        const char *flag = workload->arguments.items[i];
        buffer_separate(&flags, " ");
        buffer_add_text(&flags, outlasts_boost && span_starts_with(span_of(flag), WARM_UP) ? WARM_UP
                                    "3"
                                                                                           : flag);
    }

    json_t *extras = json_object();
    json_object_set_new(extras, "args", json_string_nocheck(flags.data));

    const struct app_run app = {
        .package = PACKAGE,
        .activity = PACKAGE "/.BenchmarkModelActivity",
        .has_no_window = true,
        .extras = extras,
        .until = pattern_builtin(
            "Memory footprint delta|Peak memory footprint|" BENCHMARK_FAILURE_LINE)};
    bool ran = app_run_once(launch, &app, error);
    pattern_free(app.until);
    json_decref(extras);
    buffer_release(&flags);
    return ran;
}

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *side = workload->side;
    bool by_litert = is_literts(side);
    if (!check_fit(workload, by_litert, error))
        return false;
    char *program = workload_deliver_one(
        workload, json_text(side, json_has(side, "apk") ? "apk" : "program"), error);
    if (!program)
        return false;
    if (json_has(side, "apk")) {
        workload->apk = program;
        workload->make_ready = install_apk;
        workload->run_without_probe = run_apk;
        workload->reads_logcat = true;
        workload->marking_process = PACKAGE;
    } else {
        strings_take(&workload->arguments, program);
        workload->run_without_probe = workload->device->target->run_program;
        workload->marking_process = program;
        /* Not for the APK: its table is one entry of the log, which Android cuts at 4 KiB. */
        workload->profiling_argument =
            by_litert ? "--use_profiler=true" : "--enable_op_profiling=true";
    }
    strings_take(&workload->arguments, xprintf("--graph=%s", workload->model_there));
    add_flags(workload);
    if (by_litert)
        add_accelerator(workload);
    return by_litert || add_delegate(workload, error);
}

const struct runtime benchmark_model_runtime = {
    .name = "benchmark-model",
    .required_key = "model",
    .keys = "delegate program flags delegate_library apk files rate metrics",
    .delegates = "xnnpack gpu none nnapi hexagon external npu",
    .default_delegate = "xnnpack",
    .default_threads = 1,
    .shows_operators = true,
    .check = check,
    .configure = configure,
    .read_output = benchmark_results_read,
};
