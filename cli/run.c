#include "cli/run.h"

#include "base/progress.h"
#include "base/text.h"
#include "cli/history.h"
#include "cli/own_output.h"
#include "cli/planning.h"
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
        struct case_entry entry = runner_describe_case(&plan->cases.items[i]);
        json_t *listed = record_to_json(&case_entry_record, &entry);
        json_set_whole(listed, "estimate_ns", (double)estimate.usual_ns);
        buffer_printf(&text, "%s\n", entry.id);
        json_array_append_new(json_member_array(listing, "cases"), listed);
        const char *serial = or_empty(entry.serial);
        json_set_whole(usual, serial, json_number(usual, serial) + (double)estimate.usual_ns);
        json_set_whole(longest, serial, json_number(longest, serial) + (double)estimate.longest_ns);
        record_release(&case_entry_record, &entry);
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

static bool load_unfiltered(const void *context, struct config *config, struct plan *plan,
                            struct error *error)
{
    const struct arguments *arguments = context;
    struct arguments unfiltered = {.command = arguments->command, .words = arguments->words};
    for (size_t i = 0; i < arguments->flags.count; i++) {
        if (strcmp(arguments->flags.items[i].name, "filter") != 0)
            *vector_push(&unfiltered.flags) = arguments->flags.items[i];
    }
    bool loaded = planning_load(&unfiltered, config, plan, error);
    free(unfiltered.flags.items);
    return loaded;
}

bool run_as_asked(const struct arguments *arguments, const struct plan *plan,
                  struct out_folder *out, struct finished_run *run, struct error *error)
{
    const char **overrides = xcalloc(arguments->flags.count + 1, sizeof *overrides);
    for (size_t i = 0, count = 0; i < arguments->flags.count; i++) {
        if (strcmp(arguments->flags.items[i].name, "set") == 0)
            overrides[count++] = arguments->flags.items[i].value;
    }
    const struct run_options options = {
        .config = arguments->words.items[0],
        .overrides = overrides,
        .filter = arguments_flag(arguments, "filter"),
        .baseline = arguments_flag(arguments, "baseline"),
        .ignores_baseline = arguments->command != &run_command,
        .resumes = arguments_flag(arguments, "resume"),
        .unfiltered = {load_unfiltered, arguments},
    };
    bool started = run_plan(plan, &options, out, run, error);
    free(overrides);
    return started;
}

static enum exit_status pass_empty_shard(const struct arguments *arguments,
                                         const struct manifest *manifest)
{
    progress_note("this shard has no case; the merge needs its folder all the same");
    json_t *document = document_to_json(&manifest_document, manifest);
    print_as_asked(arguments, document, &(struct buffer){0});
    json_decref(document);
    return EXIT_PASSED;
}

static enum exit_status measure_and_report(const struct arguments *arguments,
                                           const struct plan *plan, struct out_folder *out,
                                           struct error *error)
{
    struct finished_run run = {0};
    enum exit_status status = EXIT_NOT_MEASURED;
    bool started = run_as_asked(arguments, plan, out, &run, error);
    if (started && plan->cases.count == 0) {
        status = pass_empty_shard(arguments, &run.manifest);
    } else if (started) {
        history_add_trends(arguments, &run.result);
        status = own_output_conclude(arguments, out, &run.result, error);
    }
    finished_run_release(&run);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *given = arguments_flag(arguments, "out");
    struct out_folder out = own_output_folder(arguments, given ? given : DEFAULT_RUN_FOLDER);
    out.holds_a_run = true;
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
            status = measure_and_report(arguments, &plan, &out, error);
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
