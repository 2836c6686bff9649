#include "cli/reading.h"

#include "analyzers/cases/recorded.h"
#include "analyzers/cases/static_case.h"
#include "analyzers/gate/reference.h"
#include "analyzers/join/described_model.h"
#include "analyzers/join/estimates.h"
#include "analyzers/models/model.h"
#include "analyzers/results/foreign.h"
#include "analyzers/results/token_tests.h"
#include "analyzers/stats/change.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/json_path.h"
#include "cli/own_output.h"
#include "records/run_folder.h"
#include "workflow/origin.h"
#include "workflow/rejudge.h"
#include "workflow/run_baseline.h"

#include <dirent.h>
#include <stdlib.h>

/* What the flags bring. Each member may be empty. */
struct analysis {
    struct config config;
    json_t *gates, *graph, *old_graph;
    struct baseline *baseline;
    struct trace_options options;
    struct ticks ticks;
    recording_list old_recordings;
    double drift;                /* NAN unless given */
    VECTOR(const char *) models; /* among the paths */
};

/* Such a file looks like no trace, or like one with no events. */
static void point_to_compare(const char *path, struct error *error)
{
    struct buffer text = {0};
    struct result foreign = {0};
    json_t *document = file_exists(path) && json_read_text(path, &text, &(struct error){0})
                           ? foreign_parse_document(path, buffer_span(&text), &(struct error){0})
                           : NULL;
    if (json_has(document, "format_version") ? json_has(document, "verdict")
                                             : foreign_read(document, &foreign)) {
        *error = (struct error){0};
        fail_input(error,
                   "%s holds a benchmark's saved results, not a trace or a log; compare two such "
                   "files with: perfgate compare OLD NEW",
                   path);
    }
    result_release(&foreign);
    json_decref(document);
    buffer_release(&text);
}

static bool is_run_folder(const char *path)
{
    return folder_has_file(path, MANIFEST_FILE) || folder_has_file(path, RESULT_FILE);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* A file, or each file in a folder. A folder that holds none gives none. */
static void read_launches(const char *path, const struct analysis *analysis, recording_list *list,
                          struct error *error)
{
    if (!folder_exists(path)) {
        if (!recordings_read(path, &analysis->options, list, error))
            point_to_compare(path, error);
        return;
    }
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        char *file = path_join(path, entries[i]->d_name);
        if (!error->kind && !folder_exists(file))
            read_launches(file, analysis, list, error);
        free(file);
        free(entries[i]);
    }
    free(entries);
}

static void read_old_path(struct analysis *analysis, const char *path, struct error *error)
{
    size_t before = analysis->old_recordings.count;
    if (model_is_at(path)) {
        json_decref(analysis->old_graph);
        analysis->old_graph = described_model_read(path, NULL, error);
        return;
    }
    if (is_run_folder(path))
        fail_input(error, "%s is a run folder; compare two runs with: perfgate compare OLD NEW",
                   path);
    else
        read_launches(path, analysis, &analysis->old_recordings, error);
    if (analysis->old_recordings.count == before)
        fail_input(error, "--against: the folder %s holds no file; check the path", path);
}

static bool read_old_side(struct analysis *analysis, const struct arguments *arguments,
                          struct error *error)
{
    const char **paths = arguments_each(arguments, "against");
    for (size_t i = 0; paths[i] && !error->kind; i++)
        read_old_path(analysis, paths[i], error);
    free(paths);
    recording_list reports = {0};
    paths = arguments_each(arguments, "against-report");
    for (size_t i = 0; paths[i] && !error->kind; i++) {
        if (recordings_read(paths[i], &analysis->options, &reports, error) &&
            (!analysis->old_graph ||
             !json_has(reports.items[reports.count - 1].details, "estimate")))
            fail_input(
                error,
                "%s: --against-report takes the Vela compiler's CSV report on the old model; give "
                "that model with --against, and its report with --against-report",
                paths[i]);
    }
    free(paths);
    if (!error->kind)
        estimates_attach(analysis->old_graph, &reports, error);
    recordings_release(&reports);
    return !error->kind;
}

static bool analysis_init(struct analysis *analysis, const struct arguments *arguments,
                          struct error *error)
{
    const char *model = arguments_flag(arguments, "model");
    *analysis = (struct analysis){.drift = NAN};
    if (!arguments_config(arguments, &analysis->config, error))
        return false;
    const json_t *root = analysis->config.root, *benchmarks = json_object_get(root, "benchmarks");
    /* A config of one benchmark can only mean that one, so its own gates hold too. */
    if (root)
        analysis->gates = config_gates_of(&analysis->config, json_array_size(benchmarks) == 1
                                                                 ? json_array_get(benchmarks, 0)
                                                                 : NULL);
    analysis->baseline =
        run_baseline_read(arguments_flag(arguments, "baseline"), &analysis->config, error);
    if (model && !error->kind)
        analysis->graph = described_model_read(model, arguments_flag(arguments, "etrecord"), error);
    return !error->kind &&
           arguments_quantity(arguments, "drift", QUANTITY_SHARE, &analysis->drift, error) &&
           ticks_parse(&analysis->ticks, arguments_flag(arguments, "ticks"), error) &&
           reading_options_init(&analysis->options, arguments, json_object_get(root, "slices"),
                                error) &&
           read_old_side(analysis, arguments, error);
}

static void analysis_release(struct analysis *analysis)
{
    config_release(&analysis->config);
    json_decref(analysis->gates);
    run_baseline_free(analysis->baseline);
    json_decref(analysis->graph);
    json_decref(analysis->old_graph);
    recordings_release(&analysis->old_recordings);
    free(analysis->models.items);
    reading_options_release(&analysis->options);
}

static void add_static_case(struct result *result, const json_t *graph,
                            const struct analysis *analysis)
{
    static_case_add(result, &(struct static_case){.graph = graph,
                                                  .old_graph = analysis->old_graph,
                                                  .gates = analysis->gates,
                                                  .baseline = analysis->baseline});
}

/* One model among the paths is the one that the recordings beside it were made from. */
static bool judge_models(struct result *result, const struct arguments *arguments,
                         struct analysis *analysis, struct error *error)
{
    bool is_subject = !analysis->graph && analysis->models.count == 1;
    const char *etrecord = arguments_flag(arguments, "etrecord");
    if (etrecord && !analysis->graph && !is_subject)
        return fail_input(error, "--etrecord describes one .pte file; name that file with --model");
    if (is_subject)
        analysis->graph = described_model_read(analysis->models.items[0], etrecord, error);
    for (size_t i = 0; !is_subject && i < analysis->models.count && !error->kind; i++) {
        json_t *graph = described_model_read(analysis->models.items[i], NULL, error);
        if (graph)
            add_static_case(result, graph, analysis);
        json_decref(graph);
    }
    return !error->kind;
}

static double false_alarms_of(const struct analysis *analysis)
{
    return json_number_or(analysis->config.root, "false_alarms", DEFAULT_FALSE_ALARMS);
}

/* The tests of a language model's benchmark are matched by id, as by `perfgate compare`. */
static bool compare_tests(struct result *result, recording_list *recordings,
                          struct analysis *analysis, struct error *error)
{
    struct result old = {0}, new = {0};
    token_tests_judge(&old.cases, &analysis->old_recordings, NULL, NULL);
    token_tests_judge(&new.cases, recordings, analysis->gates, NULL);
    if (old.cases.count == 0 || new.cases.count == 0 || recordings->count > 0 ||
        analysis->old_recordings.count > 0)
        fail_input(error,
                   "only some of these files come from a language model's benchmark, such as "
                   "llama-bench; give files of the same tool for the old and the new version");
    else
        token_tests_compare(&result->cases, &old.cases, &new.cases,
                            &(struct comparing){.gates = analysis->gates,
                                                .false_alarms = false_alarms_of(analysis),
                                                .drift = optional_of(analysis->drift)});
    result_release(&old);
    result_release(&new);
    return !error->kind;
}

static bool has_token_tests(const recording_list *recordings)
{
    for (size_t i = 0; recordings->items && i < recordings->count; i++) {
        if (recordings->items[i].test)
            return true;
    }
    return false;
}

/* A model is judged by its file when nothing else speaks for it, or when that is asked for. */
static bool judge_recordings(struct result *result, recording_list *recordings,
                             struct analysis *analysis, struct error *error)
{
    const struct recorded_context context = {
        .graph = analysis->graph,
        .gates = analysis->gates,
        .baseline = analysis->baseline,
        .process = analysis->options.process,
        .ticks = analysis->ticks,
        .old = analysis->old_recordings.count > 0 ? &analysis->old_recordings : NULL,
        .drift = optional_of(analysis->drift),
        .false_alarms = false_alarms_of(analysis)};
    if (context.old && recordings->count == 0)
        return fail_input(error, "--against names the old trace or log; give the new one too, as "
                                 "in: perfgate analyze NEW --against OLD");
    bool has_tests = has_token_tests(recordings) || has_token_tests(&analysis->old_recordings);
    if (has_tests && (context.old || analysis->old_graph))
        return compare_tests(result, recordings, analysis, error);
    token_tests_judge(&result->cases, recordings, analysis->gates, analysis->baseline);
    if (!recorded_judge(result, recordings, &context, error))
        return false;
    bool has_estimates = estimates_among(recordings);
    if (has_estimates && !analysis->graph)
        analysis->graph =
            json_pack("{s:o}", "source", json_printable(span_of(recordings->items[0].source)));
    bool is_alone = recordings->count == 0 && analysis->models.count == 1;
    if (analysis->old_graph && !analysis->graph && analysis->models.count == 0)
        return fail_input(error, "--against names the old model; give the new one too, as in: "
                                 "perfgate analyze NEW --against OLD");
    if (analysis->graph && (has_estimates || is_alone || analysis->old_graph) &&
        estimates_attach(analysis->graph, recordings, error))
        add_static_case(result, analysis->graph, analysis);
    return !error->kind;
}

static bool judge_paths(struct result *result, const struct arguments *arguments,
                        struct analysis *analysis, struct error *error)
{
    recording_list recordings = {0};
    for (size_t i = 0; i < arguments->words.count && !error->kind; i++) {
        const char *path = arguments->words.items[i];
        bool is_folder = folder_exists(path);
        size_t before = recordings.count;
        if (!is_folder && config_has_suffix(path))
            fail_input(error, "'%s' looks like a config; to use its limits, write --config %s",
                       path, path);
        else if (!is_folder && model_is_at(path))
            *vector_push(&analysis->models) = path;
        else if (!is_folder || (analysis->old_recordings.count > 0 && !is_run_folder(path)))
            read_launches(path, analysis, &recordings, error);
        if (is_folder && recordings.count == before && !error->kind)
            rejudge_run_folder(result, path, analysis->baseline, analysis->gates, error);
    }
    bool judged = !error->kind && reading_options_check(&analysis->options, error) &&
                  judge_models(result, arguments, analysis, error) &&
                  judge_recordings(result, &recordings, analysis, error);
    recordings_release(&recordings);
    return judged;
}

static void finish(struct result *result, const struct arguments *arguments,
                   const struct analysis *analysis)
{
    const struct config *config = &analysis->config;
    struct run_origin *run = &result->run;
    if (!run->run_id) {
        reference_name_unused(result, analysis->baseline, NULL);
        origin_stamp(run);
        origin_note(run, config);
    }
    /* A config's silence overrules the leniency of the run. */
    run->fail_on_inconclusive = tristate_of(config->root ? config_fails_on_inconclusive(config)
                                                         : !result_allows_inconclusive(result));
    run_baseline_name(run, arguments_flag(arguments, "baseline"), config);
    /* By its config, `accept` finds the baseline, or tells whose cases the default one holds. */
    if (config->root && (!run->config || (run->baseline_in_config && analysis->baseline)))
        set_path(&run->config, arguments_flag(arguments, "config"));
    rejudge_finish(result, config);
}

static enum exit_status analyze(const struct arguments *arguments, struct error *error)
{
    struct out_folder out = own_output_folder(arguments, arguments_flag(arguments, "out"));
    out.judges_its_run = out.path && arguments->words.count == 1 && folder_exists(out.path) &&
                         folder_is_same(out.path, arguments->words.items[0]);
    struct analysis analysis = {0};
    struct result result = result_new();
    enum exit_status status = EXIT_BAD_INPUT;
    if (out_folder_claim(&out, error) && analysis_init(&analysis, arguments, error) &&
        judge_paths(&result, arguments, &analysis, error)) {
        finish(&result, arguments, &analysis);
        if (out.path && !result.run.run_folder && out_folder_create(&out, error))
            out_folder_name(&out, &result.run);
        status = own_output_conclude(arguments, &out, &result, error);
    }
    out_folder_release(&out);
    result_release(&result);
    analysis_release(&analysis);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .usage = "PATH... [OPTIONS]",
    .summary = "Check traces, logs, model files or an earlier run, without running anything.",
    .details = "It makes the same checks and reports as 'perfgate run', from files that you "
               "already have. A PATH is a Perfetto or JSON trace, a profile, a benchmark's log, a "
               "model, or the --out folder of a run; - reads standard input. To compare latency, "
               "give several recordings of each version.",
    .example = "trace.pftrace --model net.tflite --out report",
    .needs = "a trace, a log, a model or a run folder",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "Write the reports here. Without it, no file is written."},
            {"config", "FILE",
             "Take the limits (gates), waivers, baseline and slice patterns from this config."},
            {"baseline", "FILE", "Compare with this file from 'perfgate accept'."},
            {"model", "FILE",
             "The model that was recorded, so that operators get their names and shapes."},
            {"etrecord", "FILE",
             "ExecuTorch's ETRecord of the .pte, to show operators' modules and source lines."},
            {"ticks", "UNIT",
             "The unit of time in an ExecuTorch ETDump: ns, cycles, or a clock rate such as "
             "500MHz."},
            {"against", "PATH",
             "The old version: a model, a trace, a log, or a folder of traces or logs. May be "
             "repeated."},
            {"drift", "SHARE",
             "How much two runs of the same build differ, such as 2%. Default: estimated from the "
             "recordings."},
            {"against-report", "FILE",
             "The Vela compiler's CSV report on the --against model. May be repeated."},
            READING_FLAGS,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = analyze,
};
