#include "cli/run.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/history.h"
#include "cli/own_output.h"
#include "cli/planning.h"
#include "cli/where.h"
#include "runner/runner.h"
#include "runner/runtimes/provide.h"
#include "runner/sampling/sampling.h"
#include "workflow/given_model.h"
#include "workflow/repeat.h"

#include <stdlib.h>
#include <unistd.h>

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
                  "%zu case%s: about %s if an inference takes a few milliseconds, or %s for "
                  "changes close to a limit; slow models take longer\n",
                  plan->cases.count, plural(plan->cases.count), format_duration(usual_ns).text,
                  format_duration(longest_ns).text);
    print_as_asked(arguments, listing, &text);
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
    const char **overrides = arguments_each(arguments, "set");
    const struct run_options options = {
        .config = arguments->words.items[0],
        .against = arguments_flag(arguments, "against"),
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
    progress_note("this shard got no case to measure; 'perfgate merge' still needs its folder");
    print_as_asked(arguments, document_to_json(&manifest_document, manifest), &(struct buffer){0});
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

static bool can_write_in(const char *folder)
{
    return access(folder, W_OK) == 0;
}

/* A path that is free, or NULL if the default is. The caller frees it. */
static char *place_for_config(const struct out_folder *out)
{
    if (can_write_in(".") && path_is_vacant(DEFAULT_CONFIG))
        return NULL;
    const char *folder = can_write_in(".") ? "." : out->path;
    char *path = path_join(folder, DEFAULT_CONFIG);
    for (int number = 2; file_exists(path) || folder_exists(path); number++) {
        free(path);
        path = path_join(folder, format_text("perfgate-%d.yaml", number).text);
    }
    return path;
}

static void say_how_to_keep(const struct arguments *arguments, const struct plan *plan,
                            const struct out_folder *out)
{
    const char **overrides = arguments_each(arguments, "set");
    const struct run_options options = {.config = arguments->words.items[0],
                                        .against = arguments_flag(arguments, "against"),
                                        .overrides = overrides};
    char *place = place_for_config(out);
    struct buffer text = {0};
    if (plan->cases.count > 0 && runtime_of(plan->cases.items[0].benchmark)->runs_nothing)
        buffer_add_text(
            &text,
            "nothing is timed: with runtime: static, perfgate only examines the model files\n");
    else if (plan->cases.count > 0 && !json_has(plan->cases.items[0].benchmark, "against"))
        buffer_add_text(&text, "to compare this model with an older one, add: --against MODEL\n");
    buffer_add_text(&text, "to keep these settings as a config: ");
    repeat_add_init(&text, &options, place);
    print_afterword(arguments, &text);
    free(place);
    free(overrides);
}

static bool check_words(const struct arguments *arguments, struct error *error)
{
    const char *const *words = arguments->words.items;
    if (arguments->words.count == 1)
        return true;
    if (given_model_is_at(words[0]) && given_model_is_at(words[1]))
        return fail_input(error,
                          "it is not clear which of '%s' and '%s' is the new model; write: "
                          "perfgate run NEW --against OLD",
                          words[0], words[1]);
    return fail_input(error, "'%s' is one argument too many; %susage: perfgate run %s", words[1],
                      strchr(words[1], '=') ? "put --set before each setting; " : "",
                      run_command.usage);
}

/* People try a model where it lies, which may be a read-only mount. NULL for the usual folder. */
static char *folder_elsewhere(const struct arguments *arguments, struct error *error)
{
    if (arguments_flag(arguments, "out") || can_write_in(".") || can_write_in(DEFAULT_RUN_FOLDER))
        return NULL;
    char *folder = folder_create_temporary(error);
    if (folder)
        progress_note("this folder is read-only, so the reports go to %s; --out chooses another",
                      folder);
    return folder;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (!check_words(arguments, error))
        return EXIT_BAD_INPUT;
    char *elsewhere = NULL;
    struct out_folder out =
        own_output_folder(arguments, arguments_flag_or(arguments, "out", DEFAULT_RUN_FOLDER));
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
        if (config.has_no_file && !is_dry)
            elsewhere = folder_elsewhere(arguments, error);
        out.path = elsewhere ? elsewhere : out.path;
        if (is_dry)
            show_plan(&plan, arguments);
        else if (!error->kind &&
                 runtimes_provide(&plan, arguments_flag(arguments, "offline"), error))
            status = measure_and_report(arguments, &plan, &out, error);
        if (config.has_no_file && !error->kind && status != EXIT_NOT_MEASURED && !interrupted())
            say_how_to_keep(arguments, &plan, &out);
    }
    if (!is_dry && !claims_first && error->kind)
        out_folder_claim(&out, error);
    out_folder_release(&out);
    if (elsewhere && error->kind)
        rmdir(elsewhere);
    free(elsewhere);
    plan_release(&plan);
    config_release(&config);
    return status_for_bisect(arguments, status, error);
}

const struct command run_command = {
    .name = "run",
    .usage = "CONFIG | MODEL [--against MODEL] [OPTIONS]",
    .summary = "Time a model or a config's benchmarks, and fail if anything got worse.",
    .details =
        "Give a model (.onnx, .tflite, .pte, .gguf or an ONNX Runtime GenAI folder), or a config "
        "from 'perfgate init'. Each benchmark, on each device and with each setting, is one case "
        "with a verdict of its own. The new and the old version run in turns, so that noise hits "
        "both alike. The reports go to the --out folder; start with report.html.",
    .example = "new.onnx --against old.onnx --set threads=2",
    .needs = "a model or a config",
    .flags =
        (const struct flag[]){
            {"against", "MODEL",
             "The old model to compare with. In a config, use the key against."},
            {"out", "DIR",
             "The folder for results and reports. An earlier run there is replaced. "
             "Default: " DEFAULT_RUN_FOLDER},
            {"baseline", "FILE",
             "Compare with this file from 'perfgate accept', in place of the config's baseline."},
            WHERE_FLAG,
            PLAN_FLAGS,
            OFFLINE_FLAG,
            {"resume", NULL,
             "Continue an interrupted run: keep its finished cases, and measure the rest."},
            SHARD_FLAGS,
            HISTORY_FLAG,
            {"skip-unchanged", NULL, "Do not time a case whose old and new version are identical."},
            BISECT_FLAG,
            {"dry-run", NULL, "List the cases and estimate the time, and run nothing."},
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 2, /* so that two models get advice of their own */
    .chooses_place = true,
    .run = run,
};
