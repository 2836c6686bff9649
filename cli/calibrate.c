#include "analyzers/overview/calibration.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/own_output.h"
#include "cli/planning.h"
#include "cli/run.h"
#include "cli/where.h"
#include "records/gate.h"
#include "records/run_folder.h"
#include "runner/runtimes/provide.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_TIME_NS (30.0 * NS_PER_S)

static json_t *gates_that_pass(const struct plan_case *planned)
{
    json_t *gates = json_object();
    metric_list metrics = gateable_metrics(NULL, &planned->metrics);
    for (size_t i = 0; i < metrics.count; i++) {
        if (metric_leads(metrics.items[i]) &&
            gate_applies(&(struct gate){0}, metrics.items[i],
                         runtime_of(planned->benchmark)->runs_language_models))
            json_set_real(json_member_object(gates, metrics.items[i]->name), "max_regression",
                          metrics.items[i]->better == LOWER_IS_BETTER ? 100 : 0.99);
    }
    free(metrics.items);
    return gates;
}

/* Each case meets itself, untraced, under limits so wide that only the time ends it. */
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
        planned->gates = gates_that_pass(planned);
        planned->side_count = SIDE_COUNT;
        planned->max_time_ns = 0;
        plan->cases.items[kept++] = *planned;
    }
    plan->cases.count = kept;
    return kept > 0 ||
           fail_input(error, "there is no noise to measure, since benchmarks with runtime: static "
                             "run nothing; give a model or a config that runs");
}

static void add_gate(struct buffer *out, const struct metric *metric, const struct trial_gate *gate)
{
    buffer_printf(out, "  %s limit     ", format_share(gate->limit).text);
    if (gate->pass_ns > 0 && gate->catch_ns > 0)
        buffer_printf(
            out, "takes about %s to pass an unchanged model, and about %s to fail a change of %s",
            format_duration(gate->pass_ns).text, format_duration(gate->catch_ns).text,
            format_change(metric_regression(metric, 2 * gate->limit)).text);
    else
        buffer_add_text(out, "too tight to decide with this much noise");
    if (gate->replays > 0)
        buffer_printf(out, "; false alarms: %zu in %zu simulated run%s\n", gate->false_alarms,
                      gate->replays, plural(gate->replays));
    else
        buffer_add_text(out, "; too few pairs to count false alarms, so give a longer --time\n");
}

static void add_metric(struct buffer *out, const struct calibration *calibration,
                       const struct metric_calibration *each)
{
    buffer_printf(out, "%s%s%s\n", or_empty(calibration->title),
                  each->metric->is_declared ? ": " : "",
                  each->metric->is_declared ? each->name : "");
    buffer_printf(out,
                  "  noise        %s from one process to the next; %s when two processes run in "
                  "turns, as in perfgate run (%zu pairs, %s each)\n",
                  format_share(each->launch_noise).text, format_share(each->noise).text,
                  calibration->pairs, format_duration(calibration->pair_ns).text);
    for (size_t i = 0; i < each->gates.count; i++)
        add_gate(out, each->metric, &each->gates.items[i]);
    buffer_printf(out,
                  "  naive check  timing each version once and failing above 5%% would give false "
                  "alarms: %zu in %zu\n\n",
                  each->flat_rule.false_alarms, each->flat_rule.comparisons);
}

static struct calibration calibrate_case(const struct case_result *judged, const char *folder)
{
    char *path = path_join(folder, or_empty(judged->entry.folder));
    struct case_samples samples = {0};
    /* A case whose samples cannot be read is an error already. */
    samples_read(path, &samples, &(struct error){0});
    struct calibration calibration = calibration_of(judged, &samples.pairs);
    record_release(&case_samples_record, &samples);
    free(path);
    return calibration;
}

static enum exit_status show(const struct result *result, const char *folder,
                             const struct arguments *arguments)
{
    json_t *listing = json_object();
    struct buffer text = {0};
    for (size_t i = 0; i < result->cases.count; i++) {
        struct calibration calibration = calibrate_case(&result->cases.items[i], folder);
        if (calibration.error)
            buffer_printf(&text, "%s\nx error        %s\n\n", or_empty(calibration.title),
                          calibration.error);
        for (size_t j = 0; j < calibration.metrics.count; j++)
            add_metric(&text, &calibration, &calibration.metrics.items[j]);
        json_array_append_new(json_member_array(listing, "cases"),
                              record_to_json(&calibration_record, &calibration));
        record_release(&calibration_record, &calibration);
    }
    print_as_asked(arguments, listing, &text);
    return result->counts.of[VERDICT_ERROR] > 0 ? EXIT_NOT_MEASURED : EXIT_PASSED;
}

static enum exit_status measure(const struct plan *plan, const struct arguments *arguments,
                                struct error *error)
{
    const char *given = arguments_flag(arguments, "out");
    interrupt_catch_signals();
    char *folder = given ? xstrdup(given) : folder_create_temporary(error);
    if (!folder)
        return EXIT_NOT_MEASURED;
    struct out_folder out = own_output_folder(arguments, folder);
    out.holds_a_run = true;
    struct finished_run run = {0};
    enum exit_status status = run_as_asked(arguments, plan, &out, &run, error)
                                  ? show(&run.result, folder, arguments)
                                  : EXIT_NOT_MEASURED;
    finished_run_release(&run);
    out_folder_release(&out);
    if (!given)
        folder_remove(folder);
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
                    runtimes_provide(&plan, arguments_flag(arguments, "offline"), error);
    enum exit_status status = is_ready ? measure(&plan, arguments, error) : EXIT_BAD_INPUT;
    plan_release(&plan);
    config_release(&config);
    return status;
}

const struct command calibrate_command = {
    .name = "calibrate",
    .usage = "CONFIG | MODEL [OPTIONS]",
    .summary = "Measure how noisy a machine is, and how small a slowdown it can detect.",
    .details = "It compares each benchmark with itself, so any difference is noise. For several "
               "limits, it then says how long a run would take to decide, and how often it would "
               "fail with nothing changed.",
    .example = "perfgate.yaml --time 1min",
    .needs = "a model or a config",
    .flags =
        (const struct flag[]){
            {"time", "TIME", "How long to measure each case. Default: 30s"},
            WHERE_FLAG,
            PLAN_FLAGS,
            OFFLINE_FLAG,
            {"out", "DIR", "Keep the measurements in this folder."},
            {"json", NULL, "Print the figures as JSON."},
            {0},
        },
    .most_words = 1,
    .chooses_place = true,
    .run = calibrate,
};
