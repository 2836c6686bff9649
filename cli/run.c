#include "analyzers/cases/measured.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/history.h"
#include "cli/manifest.h"
#include "cli/measure.h"
#include "cli/planning.h"
#include "cli/run_baseline.h"
#include "runner/runner.h"
#include "runner/sampling/sampling.h"

#include <stdlib.h>

/* Phones work side by side, after the host. `times` goes from each serial to its time. */
static double time_in_all(json_t *times)
{
    double busiest_ns = 0;
    const char *serial;
    json_t *time;
    json_object_foreach (times, serial, time)
        busiest_ns = MAX(busiest_ns, *serial ? json_number_value(time) : 0);
    return json_number(times, "") + busiest_ns;
}

static void show_plan(const struct plan *plan, const struct arguments *arguments)
{
    struct error unready = {0};
    if (!runner_check_runtimes(plan, &unready))
        progress_note("before a real run: %s", unready.message);

    json_t *listing = json_pack("{s:[]}", "cases");
    struct buffer text = {0};
    json_t *usual = json_object(), *longest = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct time_estimate estimate = sampling_estimate(&plan->cases.items[i]);
        json_t *entry = runner_describe_case(&plan->cases.items[i]);
        json_set_whole(entry, "estimate_ns", (double)estimate.usual_ns);
        buffer_printf(&text, "%s\n", json_text(entry, "id"));
        json_array_append_new(json_member_array(listing, "cases"), entry);
        const char *serial = json_text(entry, "serial");
        json_set_whole(usual, serial, json_number(usual, serial) + (double)estimate.usual_ns);
        json_set_whole(longest, serial, json_number(longest, serial) + (double)estimate.longest_ns);
    }
    double usual_ns = time_in_all(usual), longest_ns = time_in_all(longest);
    json_decref(usual);
    json_decref(longest);
    json_set_whole(listing, "estimate_ns", usual_ns);
    json_set_whole(listing, "longest_ns", longest_ns);
    buffer_printf(&text,
                  "%zu case%s: about %s for models of a few milliseconds; up to %s for slow ones "
                  "or close calls\n",
                  plan->cases.count, plural(plan->cases.count), format_duration(usual_ns).text,
                  format_duration(longest_ns).text);
    print_as_asked(arguments, listing, &text);
    json_decref(listing);
}

static enum exit_status run_plan(const struct plan *plan, struct out_folder *out,
                                 struct error *error)
{
    const struct arguments *arguments = out->arguments;
    char *baseline_path = run_baseline_path(arguments, plan->config);
    json_t *baseline = run_baseline_read(arguments, plan->config, error);

    json_t *manifest = manifest_build(plan, arguments, baseline_path);
    enum exit_status status = EXIT_NOT_MEASURED;
    interrupt_catch_signals();
    bool resumes = arguments_flag(arguments, "resume");
    bool started =
        !error->kind && manifest_start(out, manifest, baseline, resumes ? plan : NULL, error);
    if (started && plan->cases.count == 0) {
        progress_note("this shard has no case; the merge needs its folder all the same");
        if (arguments_flag(arguments, "json"))
            print_json(manifest);
        status = EXIT_PASSED;
    } else if (started) {
        json_t *result = measure_plan(plan, out->path, manifest, baseline, resumes);
        history_add_trends(arguments, result);
        status = out_folder_conclude(out, result, error);
        json_decref(result);
    }
    json_decref(manifest);
    json_decref(baseline);
    free(baseline_path);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *given = arguments_flag(arguments, "out");
    struct out_folder out = {
        .arguments = arguments, .path = given ? given : DEFAULT_RUN_FOLDER, .holds_a_run = true};
    struct config config = {0};
    struct plan plan = {0};
    enum exit_status status = EXIT_PASSED;
    bool is_dry = arguments_flag(arguments, "dry-run");
    /* --durations may name the very result that is about to be put aside. */
    bool claims_first = !is_dry && !arguments_flag(arguments, "durations");
    if ((!claims_first || out_folder_claim(&out, error)) &&
        planning_load(arguments, &config, &plan, error)) {
        if (arguments_flag(arguments, "bisect"))
            json_set_flag(config.root, "fail_on_inconclusive", true);
        if (is_dry)
            show_plan(&plan, arguments);
        else if (runner_check_runtimes(&plan, error))
            status = run_plan(&plan, &out, error);
    }
    if (!is_dry && !claims_first && error->kind)
        out_folder_claim(&out, error);
    out_folder_release(&out);
    plan_release(&plan);
    config_release(&config);
    return arguments_flag(arguments, "bisect") ? status_for_bisect(status, error) : status;
}

const struct command run_command = {
    .name = "run",
    .usage = "CONFIG [OPTIONS]",
    .summary = "Measure, analyse, gate and report.",
    .example = "perfgate.yaml --filter mobilenet",
    .needs = "a config, such as 'perfgate init MODEL' writes",
    .flags =
        (const struct flag[]){
            {"out", "DIR",
             "The run folder; an earlier run there is replaced. Default: " DEFAULT_RUN_FOLDER},
            {"baseline", "FILE", "Judge against this baseline, in place of the config's."},
            PLAN_FLAGS,
            {"resume", NULL, "Keep the cases that the run folder holds, and measure the rest."},
            SHARD_FLAGS,
            HISTORY_FLAG,
            {"skip-unchanged", NULL, "Do not time a case whose two sides are the same."},
            BISECT_FLAG,
            {"dry-run", NULL, "List the cases and estimate the time, and run nothing."},
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 1,
    .run = run,
};
