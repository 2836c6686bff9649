#include "analyzers/overview/calibration.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/manifest.h"
#include "cli/measure.h"
#include "cli/planning.h"
#include "runner/runner.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_TIME_NS (30.0 * NS_PER_S)

/* Each case meets itself, untraced, under a limit so wide that only the time ends it. */
static bool mirror_plan(struct config *config, struct plan *plan, double time_ns,
                        struct error *error)
{
    json_t *benchmark;
    size_t i, kept = 0;
    json_array_foreach (json_object_get(config->root, "benchmarks"), i, benchmark) {
        json_set_flag(benchmark, "trace", false);
        json_object_del(benchmark, "sustain");
        json_set_whole(json_member_object(benchmark, "sampling"), "min_time", time_ns);
    }
    for (i = 0; i < plan->cases.count; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        if (runtime_of(planned->sides[SIDE_NEW])->runs_nothing) {
            plan_case_release(planned);
            continue;
        }
        json_decref(planned->sides[SIDE_OLD]);
        json_decref(planned->gates);
        planned->sides[SIDE_OLD] = json_incref(planned->sides[SIDE_NEW]);
        planned->gates = json_pack("{s:{s:f}}", "latency", "max_regression", 100.0);
        planned->side_count = SIDE_COUNT;
        planned->max_time_ns = 0;
        plan->cases.items[kept++] = *planned;
    }
    plan->cases.count = kept;
    return kept > 0 ||
           fail_input(error, "static benchmarks have no noise; give a config with one that runs");
}

static void add_gate(struct buffer *out, const json_t *gate)
{
    double limit = json_number(gate, "limit");
    buffer_printf(out, "  %s gate      ", format_share(limit).text);
    if (json_has(gate, "pass_ns") && json_has(gate, "catch_ns"))
        buffer_printf(out, "passes no change in about %s, and fails %s in about %s",
                      format_duration(json_number(gate, "pass_ns")).text,
                      format_change(2 * limit).text,
                      format_duration(json_number(gate, "catch_ns")).text);
    else
        buffer_add_text(out, "too fine for this much noise");
    buffer_printf(out, "; false alarms: %.0f in %.0f replays\n", json_number(gate, "false_alarms"),
                  json_number(gate, "replays"));
}

static void add_case(struct buffer *out, const json_t *calibration)
{
    const json_t *gates = json_object_get(calibration, "gates"),
                 *flat = json_object_get(calibration, "flat_rule");
    buffer_printf(out, "%s\n", json_text(calibration, "title"));
    if (json_has(calibration, "error")) {
        buffer_printf(out, "x error        %s\n\n", json_text(calibration, "error"));
        return;
    }
    buffer_printf(
        out,
        "  noise        %s between launches, %s in a pair that takes turns (%.0f pairs of %s)\n",
        format_share(json_number(calibration, "launch_noise")).text,
        format_share(json_number(calibration, "noise")).text, json_number(calibration, "pairs"),
        format_duration(json_number(calibration, "pair_ns")).text);
    for (size_t i = 0; i < json_array_size(gates); i++)
        add_gate(out, json_array_get(gates, i));
    buffer_printf(out,
                  "  flat rule    one launch against an earlier one, failing above 5%%; false "
                  "alarms: %.0f in %.0f\n\n",
                  json_number(flat, "false_alarms"), json_number(flat, "comparisons"));
}

static enum exit_status show(const json_t *result, const char *folder,
                             const struct arguments *arguments)
{
    json_t *listing = json_object(), *result_case;
    struct buffer text = {0};
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        char *path = xprintf("%s/%s/samples.json", folder, json_text(result_case, "folder"));
        json_t *samples = json_read_file(path, &(struct error){0}),
               *calibration = calibration_of(result_case, json_object_get(samples, "pairs"));
        add_case(&text, calibration);
        json_array_append_new(json_member_array(listing, "cases"), calibration);
        json_decref(samples);
        free(path);
    }
    print_as_asked(arguments, listing, &text);
    json_decref(listing);
    return json_number(json_object_get(result, "counts"), "error") > 0 ? EXIT_NOT_MEASURED
                                                                       : EXIT_PASSED;
}

static enum exit_status measure(const struct plan *plan, const struct arguments *arguments,
                                struct error *error)
{
    const char *given = arguments_flag(arguments, "out");
    interrupt_catch_signals();
    char *folder = given ? xstrdup(given) : folder_create_temporary(error);
    if (!folder)
        return EXIT_NOT_MEASURED;
    json_t *manifest = manifest_build(plan, arguments, NULL);
    enum exit_status status = EXIT_NOT_MEASURED;
    struct out_folder out = {.arguments = arguments, .path = folder, .holds_a_run = true};
    if (manifest_start(&out, manifest, NULL, NULL, error)) {
        json_t *result = measure_plan(plan, folder, manifest, NULL, false);
        status = show(result, folder, arguments);
        json_decref(result);
    }
    out_folder_release(&out);
    if (!given)
        folder_remove(folder);
    json_decref(manifest);
    free(folder);
    return status;
}

static enum exit_status calibrate(const struct arguments *arguments, struct error *error)
{
    double time_ns = DEFAULT_TIME_NS;
    if (!arguments_quantity(arguments, "time", QUANTITY_DURATION, &time_ns, error))
        return EXIT_BAD_INPUT;
    struct config config;
    struct plan plan = {0};
    bool is_ready = planning_load(arguments, &config, &plan, error) &&
                    mirror_plan(&config, &plan, time_ns, error) &&
                    runner_check_runtimes(&plan, error);
    enum exit_status status = is_ready ? measure(&plan, arguments, error) : EXIT_BAD_INPUT;
    plan_release(&plan);
    config_release(&config);
    return status;
}

const struct command calibrate_command = {
    .name = "calibrate",
    .usage = "CONFIG [OPTIONS]",
    .summary =
        "Run each case against itself: its noise, false alarms, and how long a gate will take.",
    .example = "perfgate.yaml --time 1min",
    .needs = "a config, such as 'perfgate init MODEL' writes",
    .flags =
        (const struct flag[]){
            {"time", "TIME", "How long to measure each case. Default: 30s"},
            PLAN_FLAGS,
            {"out", "DIR", "Keep the samples in this run folder."},
            {"json", NULL, "Print the figures as JSON."},
            {0},
        },
    .most_words = 1,
    .run = calibrate,
};
