/* TFLite's own benchmark, as its prebuilt program or its APK. One run of it is one launch. */
#include "runner/runtimes/runtime.h"

#include "base/clock.h"
#include "runner/config/sides.h"
#include "runner/runtimes/tflite_shapes.h"
#include "runner/targets/adb/app.h"

#include <stdlib.h>

#define PACKAGE "org.tensorflow.lite.benchmark"
#define NUMBER "([0-9]++(?:\\.[0-9]*+)?+(?:e[-+]?[0-9]++)?+)(?![.,'_]?[0-9])"
#define RESULT_LINE                                                       \
    "Inference timings in us: Init: " NUMBER ", First inference: " NUMBER \
    ".*Inference \\(avg\\): " NUMBER
/*
 * The APK throws its status away, so only its words tell how it went. Sound runs log other
 * failures, such as that to load OpenCL.
 */
#define FAILURE_LINE                                                                              \
    "Benchmarking failed|Unconsumed cmdline flags|Disallowed CPU fallback|Failed to (?:apply .* " \
    "delegate|(?:load|mmap) model|(?:initialize the|construct) interpreter|allocate "             \
    "tensors|parse flag)"

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    if (json_has(side, "program") == json_has(side, "apk"))
        return config_fail(
            config, json_object_get(side, "model"), error,
            "benchmark-model needs either program, its prebuilt binary, or apk; give one");
    if (json_text_is(side, "delegate", "external") != json_has(side, "delegate_library"))
        return config_fail(config,
                           json_object_get(side, json_has(side, "delegate_library")
                                                     ? "delegate_library"
                                                     : "delegate"),
                           error, "delegate: external and delegate_library go together; give both");
    return true;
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
    static const char *const usual[] = {"--warmup_runs=2", "--warmup_min_secs=0.1", "--num_runs=8",
                                        "--min_secs=0.2"};
    const json_t *flags = json_object_get(workload->side, "flags");
    struct buffer given = {0};
    for (size_t i = 0; i < json_array_size(flags); i++) {
        strings_add(&workload->arguments, json_text_at(flags, i));
        buffer_printf(&given, " %s", json_text_at(flags, i));
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        char *name = xstrndup(usual[i], strcspn(usual[i], "=") + 1);
        if (!strstr(buffer_text(&given), name))
            strings_add(&workload->arguments, usual[i]);
        free(name);
    }
    buffer_add_text(&workload->identity, buffer_text(&given));
    buffer_release(&given);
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
    for (size_t i = 0; i < workload->arguments.count; i++)
        buffer_printf(&flags, "%s%s", i ? " " : "", workload->arguments.items[i]);

    json_t *extras = json_object();
    json_object_set_new(extras, "args", json_string_nocheck(flags.data));

    const struct app_run app = {
        .package = PACKAGE,
        .activity = PACKAGE "/.BenchmarkModelActivity",
        .extras = extras,
        .until = pattern_builtin("Memory footprint delta|Peak memory footprint|" FAILURE_LINE)};
    bool ran = app_run_once(launch, &app, error);
    pattern_free(app.until);
    json_decref(extras);
    buffer_release(&flags);
    return ran;
}

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *side = workload->side, *flags = json_object_get(side, "flags");
    bool has_shapes = false;
    for (size_t i = 0; i < json_array_size(flags); i++)
        has_shapes |= strstr(json_text_at(flags, i), "--input_layer_shape") != NULL;
    if (!has_shapes && !tflite_shapes_check(workload->model, error))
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
        workload->profiling_argument = "--enable_op_profiling=true";
    }
    strings_take(&workload->arguments, xprintf("--graph=%s", workload->model_there));
    add_flags(workload);
    return add_delegate(workload, error);
}

static double group_us(const struct pattern *match, size_t group)
{
    struct span digits = pattern_group(match, group);
    double value = 0;
    span_take_real(&digits, &value);
    return MIN(value, 1e12);
}

/* It gives no single times, so its median, or in old versions its mean, stands for the launch. */
static bool read_output(struct launch *launch, struct span output, struct error *error)
{
    struct pattern *result = pattern_builtin(RESULT_LINE), *failure = pattern_builtin(FAILURE_LINE),
                   *loop = pattern_builtin("count=(\\d+) (?:first|curr)=(?:.* median=" NUMBER
                                           ")?.*\\n(?s:(?!count=).)*?Inference timings");
    size_t results = 0;
    for (struct span rest = output; span_take_through(&rest, "Inference timings in us");)
        results++;
    bool has_result =
        results == 1 && !pattern_find(failure, output) && pattern_find(result, output);
    if (has_result) {
        bool has_loop = pattern_find(loop, output);
        launch->states_median = has_loop && group_us(loop, 2) > 0;
        launch->stated_mean_ns = (int64_t)(group_us(result, 3) * NS_PER_US);
        double typical_us = launch->states_median ? group_us(loop, 2) : group_us(result, 3);
        launch->inferences.count = 0;
        *vector_push(&launch->inferences) =
            (struct interval){.duration_ns = (int64_t)(typical_us * NS_PER_US)};
        launch->loading.duration_ns = (int64_t)(group_us(result, 1) * NS_PER_US);
        launch->stated_first_ns = (int64_t)(group_us(result, 2) * NS_PER_US);
        launch->stated_count = has_loop ? (int64_t)group_us(loop, 1) : 1;
    }
    double footprint_mib;
    if (launch->peak_bytes == 0 && span_take_through(&output, " overall=") &&
        span_take_real(&output, &footprint_mib))
        launch->peak_bytes = (int64_t)(MIN(MAX(footprint_mib, 0), 1e9) * (double)MIB);
    pattern_free(result);
    pattern_free(failure);
    pattern_free(loop);
    if (results > 1)
        return fail_system(error,
                           "one launch of benchmark_model gave %zu results; let the program "
                           "run the benchmark once",
                           results);
    return (has_result && launch->stated_mean_ns > 0) ||
           launch_fail(launch, error, "benchmark_model gave no timings, or did not know a flag");
}

const struct runtime benchmark_model_runtime = {
    .name = "benchmark-model",
    .required_key = "model",
    .keys = "delegate program flags delegate_library apk files rate metrics",
    .delegates = "xnnpack gpu none nnapi hexagon external",
    .default_delegate = "xnnpack",
    .default_threads = 1,
    .shows_operators = true,
    .check = check,
    .configure = configure,
    .read_output = read_output,
};
