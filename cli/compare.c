#include "analyzers/models/model.h"
#include "analyzers/results/foreign.h"
#include "analyzers/results/token_tests.h"
#include "analyzers/stats/change.h"
#include "base/file.h"
#include "cli/own_output.h"
#include "cli/saved_result.h"
#include "workflow/origin.h"
#include "workflow/rejudge.h"

/* False with no error for a result of perfgate's. */
static bool read_foreign(const char *path, struct span text, struct result *result,
                         struct error *error)
{
    struct error as_json = {0};
    json_t *document = foreign_parse_document(path, text, &as_json);
    bool is_known = foreign_read(document, result), is_ours = json_has(document, "format_version");
    json_decref(document);
    if (is_known || is_ours)
        return is_known;
    recording_list tests = {0};
    if (recordings_read_tests(path, text, &tests, error))
        token_tests_judge(&result->cases, &tests, NULL, NULL);
    recordings_release(&tests);
    if (result->cases.count > 0 || error->kind)
        return !error->kind;
    /* llama-bench writes a table by default, and that is no damaged JSON. */
    if (as_json.kind && !span_contains(text, " t/s |"))
        *error = as_json;
    return fail_input(
        error,
        "%s: this is not a result of perfgate, Jetpack Benchmark, hyperfine, Google Benchmark, "
        "llama-bench (with -o json), ExecuTorch or litert-lm; check the path",
        path);
}

static bool read_file(const char *given, struct result *result, struct error *error)
{
    if (model_is_at(given))
        return fail_input(error,
                          "%s is a model, not a saved result; 'perfgate run NEW --against OLD' "
                          "times two models, and 'perfgate inspect OLD NEW' shows how they differ",
                          given);
    struct buffer text = {0};
    bool is_foreign = file_exists(given) && json_read_text(given, &text, error) &&
                      read_foreign(given, buffer_span(&text), result, error);
    buffer_release(&text);
    return !error->kind && (is_foreign || result_read(given, result, error));
}

static void point_to_analyze(const struct arguments *arguments, const char *path,
                             struct error *error)
{
    recording_list recordings = {0};
    if (file_exists(path) &&
        recordings_read(path, &(struct trace_options){0}, &recordings, &(struct error){0}) &&
        recordings.count > 0 && !recordings.items[0].test) {
        bool has_both = arguments->words.count == 2;
        *error = (struct error){0};
        fail_input(error,
                   "%s is a trace, a log or a profile, not a saved result; use: perfgate analyze "
                   "%s --against %s",
                   path, has_both ? arguments->words.items[1] : "NEW",
                   has_both ? arguments->words.items[0] : "OLD");
    }
    recordings_release(&recordings);
}

/* One file of two cases, as hyperfine writes for two commands, is its own old and new. */
static bool read_both(const struct arguments *arguments, struct result *old, struct result *new,
                      struct error *error)
{
    for (size_t i = 0; i < arguments->words.count; i++) {
        struct result *result = i == 0 ? old : new;
        if (!read_file(arguments->words.items[i], result, error)) {
            point_to_analyze(arguments, arguments->words.items[i], error);
            return false;
        }
        if (!saved_result_filter(result, arguments, error))
            return false;
        if (result->cases.count == 0)
            return fail_input(error, "%s has no case to compare; check the file%s",
                              arguments->words.items[i],
                              arguments_flag(arguments, "filter") ? " and --filter" : "");
    }
    if (new->cases.count > 0)
        return true;
    if (old->cases.count != 2)
        return fail_input(error,
                          "a single file must hold exactly two cases, the old and the new, but %s "
                          "has %zu; give a second file",
                          arguments->words.items[0], old->cases.count);
    *vector_push(&new->cases) = old->cases.items[--old->cases.count];
    return true;
}

static struct result judge(struct result *old, struct result *new, const struct config *config,
                           double limit, double drift)
{
    struct result result = result_new();
    json_t *by_name = json_object(), *benchmark;
    size_t i;
    json_array_foreach (json_object_get(config->root, "benchmarks"), i, benchmark) {
        if (json_has(benchmark, "gates"))
            json_object_set_new(by_name, json_text(benchmark, "name"),
                                config_gates_of(config, benchmark));
    }
    const struct comparing comparing = {
        .gates = json_object_get(config->root, "gates"),
        .benchmark_gates = by_name,
        .limit = optional_of(limit),
        .false_alarms = json_number_or(config->root, "false_alarms", DEFAULT_FALSE_ALARMS),
        .drift = optional_of(drift)};
    token_tests_compare(&result.cases, &old->cases, &new->cases, &comparing);
    json_decref(by_name);
    rejudge_finish(&result, config);
    return result;
}

/* The comparison is a run of its own, about the new result's commit. */
static void note_origin(struct result *result, const struct result *new, const char *filter)
{
    struct run_origin *run = &result->run;
    origin_stamp(run);
    set_text(&run->commit, new->run.commit);
    for (size_t i = 0; i < new->run.commit_parents.count; i++)
        strings_add(&run->commit_parents, new->run.commit_parents.items[i]);
    run->uncommitted_changes = new->run.uncommitted_changes;
    set_text(&run->config_in_repository, new->run.config_in_repository);
    set_text(&run->filter, filter ? filter : new->run.filter);
    set_text(&result->shard, new->shard);
}

static enum exit_status compare(const struct arguments *arguments, struct error *error)
{
    struct config config = {0};
    struct result old = {0}, new = {0};
    double limit = NAN, drift = NAN;
    enum exit_status status = EXIT_BAD_INPUT;
    struct out_folder out = own_output_folder(arguments, arguments_flag(arguments, "out"));
    if (out_folder_claim(&out, error) &&
        arguments_quantity(arguments, "limit", QUANTITY_SHARE, &limit, error) &&
        arguments_quantity(arguments, "drift", QUANTITY_SHARE, &drift, error) &&
        arguments_config(arguments, &config, error) && read_both(arguments, &old, &new, error)) {
        struct result result = judge(&old, &new, &config, limit, drift);
        note_origin(&result, &new, arguments_flag(arguments, "filter"));
        result.run.fail_on_inconclusive = tristate_of(config_fails_on_inconclusive(&config) ||
                                                      arguments_flag(arguments, "bisect"));
        status = own_output_conclude(arguments, &out, &result, error);
        result_release(&result);
    }
    result_release(&old);
    result_release(&new);
    config_release(&config);
    out_folder_release(&out);
    return status_for_bisect(arguments, status, error);
}

const struct command compare_command = {
    .name = "compare",
    .usage = "OLD NEW [OPTIONS]",
    .summary = "Compare two saved results of perfgate, hyperfine, llama-bench and other tools.",
    .details =
        "OLD and NEW are --out folders or result.json files of perfgate, or results saved by "
        "Jetpack Benchmark, hyperfine, Google Benchmark, llama-bench, ExecuTorch or litert-lm. "
        "Cases are matched by name. Runs made at different times are noisier than 'perfgate run "
        "--against', so prefer that where the old version can still be run.",
    .example = "last-night perfgate-out --limit 5%",
    .needs = "an old result and a new one",
    .flags =
        (const struct flag[]){
            {"config", "FILE", "Take the limits (gates) and waivers from this config."},
            {"limit", "SHARE", "The largest slowdown that passes. Default: 3%"},
            {"drift", "SHARE",
             "How much two runs of the same build differ, such as 2%. Default: estimated from the "
             "results."},
            {"filter", "REGEX", "Compare only the cases whose id matches."},
            {"out", "DIR", "Write the reports here. Without it, no file is written."},
            BISECT_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 2,
    .run = compare,
};
