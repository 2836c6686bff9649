#include "cli/reading.h"

#include "analyzers/cases/measured.h"
#include "analyzers/cases/recorded.h"
#include "analyzers/cases/static_case.h"
#include "analyzers/gate/reference.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/gate/waivers.h"
#include "analyzers/join/described_model.h"
#include "analyzers/join/estimates.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/json_path.h"
#include "base/progress.h"
#include "cli/manifest.h"
#include "cli/origin.h"
#include "cli/run_baseline.h"
#include "runner/config/config.h"

#include <stdlib.h>
#include <time.h>

/* What the flags bring. Each member may be empty. */
struct analysis {
    struct config config;
    json_t *gates, *baseline, *graph, *old_graph;
    struct trace_options options;
    struct ticks ticks;
    recording_list old_recordings; /* one at most */
    VECTOR(const char *) models;   /* among the paths */
};

/* A config of one benchmark can only mean that one, so its own gates hold too. */
static json_t *gates_of(const json_t *root)
{
    const json_t *benchmarks = json_object_get(root, "benchmarks");
    json_t *gates =
        json_has(root, "gates") ? json_deep_copy(json_object_get(root, "gates")) : json_object();
    if (json_array_size(benchmarks) == 1)
        json_object_update_recursive(gates,
                                     json_object_get(json_array_get(benchmarks, 0), "gates"));
    return gates;
}

static bool read_old_recording(struct analysis *analysis, const char *path, struct error *error)
{
    return recordings_read(path, &analysis->options, &analysis->old_recordings, error) &&
           (analysis->old_recordings.count == 1 ||
            fail_input(error, "%s holds %zu runs, and --against takes one; cut the others out",
                       path, analysis->old_recordings.count));
}

static bool read_old_side(struct analysis *analysis, const struct arguments *arguments,
                          struct error *error)
{
    const char *path = arguments_flag(arguments, "against");
    if (path && model_is_at(path))
        analysis->old_graph = described_model_read(path, NULL, error);
    else if (path)
        read_old_recording(analysis, path, error);
    recording_list reports = {0};
    for (size_t i = 0; i < arguments->flags.count && !error->kind; i++) {
        const struct given_flag *flag = &arguments->flags.items[i];
        if (strcmp(flag->name, "against-report") != 0 ||
            !recordings_read(flag->value, &analysis->options, &reports, error))
            continue;
        if (!analysis->old_graph || !json_has(reports.items[reports.count - 1].details, "estimate"))
            fail_input(error,
                       "%s: --against-report takes Vela's CSV for the --against model; "
                       "give both",
                       flag->value);
    }
    if (!error->kind)
        estimates_attach(analysis->old_graph, &reports, error);
    recordings_release(&reports);
    return !error->kind;
}

static bool analysis_init(struct analysis *analysis, const struct arguments *arguments,
                          struct error *error)
{
    const char *config = arguments_flag(arguments, "config"),
               *model = arguments_flag(arguments, "model");
    *analysis = (struct analysis){0};
    if (config && !config_load(&analysis->config, config, NULL, error))
        return false;
    const json_t *root = analysis->config.root;
    analysis->gates = config ? gates_of(root) : NULL;
    analysis->baseline = run_baseline_read(arguments, &analysis->config, error);
    if (model && !error->kind)
        analysis->graph = described_model_read(model, arguments_flag(arguments, "etrecord"), error);
    return !error->kind &&
           ticks_parse(&analysis->ticks, arguments_flag(arguments, "ticks"), error) &&
           reading_options_init(&analysis->options, arguments, json_object_get(root, "slices"),
                                error) &&
           read_old_side(analysis, arguments, error);
}

static void analysis_release(struct analysis *analysis)
{
    config_release(&analysis->config);
    json_decref(analysis->gates);
    json_decref(analysis->baseline);
    json_decref(analysis->graph);
    json_decref(analysis->old_graph);
    recordings_release(&analysis->old_recordings);
    free(analysis->models.items);
    reading_options_release(&analysis->options);
}

static void judge_run_folder(json_t *result, const char *folder, const struct analysis *analysis,
                             struct error *error)
{
    json_t *manifest = run_folder_read_manifest(folder, error);
    json_t *kept =
        manifest && !analysis->baseline ? run_baseline_restore(folder, manifest, error) : NULL;
    json_t *about_the_run = run_folder_start_result(manifest);
    json_object_update_missing(result, about_the_run);
    const json_t *entries = json_object_get(manifest, "cases");
    for (size_t i = 0; i < json_array_size(entries) && !error->kind; i++) {
        const json_t *entry = json_array_get(entries, i);
        progress_status("[%zu/%zu] %s", i + 1, json_array_size(entries), json_text(entry, "title"));
        json_array_append_new(json_object_get(result, "cases"),
                              run_folder_judge_case(folder, entry, kept ? kept : analysis->baseline,
                                                    analysis->gates));
    }
    if (!error->kind)
        reference_name_unused(result, kept ? kept : analysis->baseline, manifest);
    json_decref(about_the_run);
    json_decref(kept);
    json_decref(manifest);
}

static void add_static_case(json_t *result, const json_t *graph, const struct analysis *analysis)
{
    static_case_add(result, &(struct static_case){.graph = graph,
                                                  .old_graph = analysis->old_graph,
                                                  .gates = analysis->gates,
                                                  .baseline = analysis->baseline});
}

/* One model among the paths is the one that the recordings beside it were made from. */
static bool judge_models(json_t *result, const struct arguments *arguments,
                         struct analysis *analysis, struct error *error)
{
    bool is_subject = !analysis->graph && analysis->models.count == 1;
    const char *etrecord = arguments_flag(arguments, "etrecord");
    if (etrecord && !analysis->graph && !is_subject)
        return fail_input(error, "--etrecord belongs to one .pte; give that as --model");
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

/* A model is judged by its file when nothing else speaks for it, or when that is asked for. */
static bool judge_recordings(json_t *result, recording_list *recordings, struct analysis *analysis,
                             struct error *error)
{
    const struct recorded_context context = {.graph = analysis->graph,
                                             .gates = analysis->gates,
                                             .baseline = analysis->baseline,
                                             .process = analysis->options.process,
                                             .ticks = analysis->ticks,
                                             .old = analysis->old_recordings.items};
    if (context.old && recordings->count == 0)
        return fail_input(error, "--against names a trace or a log; give the new one too");
    if (!recorded_judge(result, recordings, &context, error))
        return false;
    bool has_estimates = estimates_among(recordings);
    if (has_estimates && !analysis->graph)
        analysis->graph =
            json_pack("{s:o}", "source", json_printable(span_of(recordings->items[0].source)));
    bool is_alone = recordings->count == 0 && analysis->models.count == 1;
    if (analysis->old_graph && !analysis->graph && analysis->models.count == 0)
        return fail_input(error, "--against compares two models; give the new one too");
    if (analysis->graph && (has_estimates || is_alone || analysis->old_graph) &&
        estimates_attach(analysis->graph, recordings, error))
        add_static_case(result, analysis->graph, analysis);
    return !error->kind;
}

static bool judge_paths(json_t *result, const struct arguments *arguments,
                        struct analysis *analysis, struct error *error)
{
    recording_list recordings = {0};
    for (size_t i = 0; i < arguments->words.count && !error->kind; i++) {
        const char *path = arguments->words.items[i];
        if (folder_exists(path))
            judge_run_folder(result, path, analysis, error);
        else if (model_is_at(path))
            *vector_push(&analysis->models) = path;
        else
            recordings_read(path, &analysis->options, &recordings, error);
    }
    bool judged = !error->kind && reading_options_check(&analysis->options, error) &&
                  judge_models(result, arguments, analysis, error) &&
                  judge_recordings(result, &recordings, analysis, error);
    recordings_release(&recordings);
    return judged;
}

static enum exit_status analyze(const struct arguments *arguments, struct error *error)
{
    struct out_folder out = {.arguments = arguments, .path = arguments_flag(arguments, "out")};
    out.judges_its_run = out.path && arguments->words.count == 1 && folder_exists(out.path) &&
                         folder_is_same(out.path, arguments->words.items[0]);
    struct analysis analysis = {0};
    json_t *result = result_new();
    enum exit_status status = EXIT_BAD_INPUT;
    if (out_folder_claim(&out, error) && analysis_init(&analysis, arguments, error) &&
        judge_paths(result, arguments, &analysis, error)) {
        if (!json_has(result, "run_id")) {
            reference_name_unused(result, analysis.baseline, NULL);
            manifest_stamp(result);
            origin_note(result, &analysis.config);
        }
        /* A config's silence overrules the leniency of the run. */
        const json_t *chooser = analysis.config.root ? analysis.config.root : result;
        json_set_flag(result, "fail_on_inconclusive",
                      !json_is_false(json_object_get(chooser, "fail_on_inconclusive")));
        run_baseline_name(result, arguments, &analysis.config);
        if (analysis.config.root && json_has(result, "baseline_in_config") && analysis.baseline)
            json_set_path(result, "config", arguments_flag(arguments, "config"));
        const json_t *cases = json_object_get(result, "cases");
        for (size_t i = 0; i < json_array_size(cases); i++)
            waivers_apply(json_array_get(cases, i),
                          json_object_get(analysis.config.root, "waivers"), time(NULL));
        result_finish(result);
        if (out.path && !json_has(result, "run_folder") && out_folder_create(&out, error))
            out_folder_name(&out, result);
        status = out_folder_conclude(&out, result, error);
    }
    out_folder_release(&out);
    json_decref(result);
    analysis_release(&analysis);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .usage = "PATH... [OPTIONS]",
    .summary = "Judge models, traces, logs or a run folder, with no device; - is standard input.",
    .example = "trace.pftrace --model net.tflite --out report",
    .needs = "a trace, a log, a model or a run folder",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "Write the reports here. Without it, no file is written."},
            {"config", "FILE", "Take gates, baseline and slices from this config."},
            {"baseline", "FILE", "Judge against this baseline."},
            {"model", "FILE", "The model that was run, for its nodes' names and shapes."},
            {"etrecord", "FILE", "The ETRecord of a .pte, for modules and source lines."},
            {"ticks", "UNIT", "What an ETDump counts: ns, cycles, or a clock such as 500MHz."},
            {"against", "FILE", "Judge against this older model, or older trace or log."},
            {"against-report", "FILE", "Vela's report on that older model. May be repeated."},
            READING_FLAGS,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = analyze,
};
