#include "analyzers/cases/compared.h"
#include "analyzers/gate/baseline.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/gate/waivers.h"
#include "analyzers/models/model.h"
#include "analyzers/results/foreign.h"
#include "analyzers/stats/change.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/manifest.h"
#include "cli/out_folder.h"
#include "cli/saved_result.h"
#include "runner/config/config.h"

#include <stdlib.h>
#include <time.h>

static json_t *read_file(const char *given, struct error *error)
{
    if (model_is_at(given)) {
        fail_input(error,
                   "%s is a model, and not a result; 'perfgate inspect OLD NEW' shows how two "
                   "models differ, and a config with 'against:' times them",
                   given);
        return NULL;
    }
    json_t *document = !file_exists(given) ? NULL : foreign_read_document(given, error),
           *result = foreign_read(document);
    if (!result && document && !json_has(document, "format_version"))
        fail_input(error,
                   "%s: this is no result of perfgate, Jetpack Benchmark, hyperfine or Google "
                   "Benchmark; check the path",
                   given);
    if (!result && !error->kind)
        result = saved_result_read(given, error);
    if (result)
        saved_result_make_printable(result);
    json_decref(document);
    return result;
}

/* One file of two cases, as hyperfine writes for two commands, is its own old and new. */
static bool read_both(const struct arguments *arguments, json_t *results[2], struct error *error)
{
    for (size_t i = 0; i < arguments->words.count; i++) {
        results[i] = read_file(arguments->words.items[i], error);
        if (!results[i] || !saved_result_filter(results[i], arguments, error))
            return false;
        if (json_array_size(json_object_get(results[i], "cases")) == 0)
            return fail_input(error, "%s has no case to compare; check the file%s",
                              arguments->words.items[i],
                              arguments_flag(arguments, "filter") ? " and --filter" : "");
    }
    if (results[1])
        return true;
    json_t *cases = json_object_get(results[0], "cases");
    if (json_array_size(cases) != 2)
        return fail_input(error,
                          "%s alone has %zu cases, not an old and a new one; give a second file",
                          arguments->words.items[0], json_array_size(cases));
    results[1] = json_pack("{s:[O]}", "cases", json_array_get(cases, 1));
    return json_array_remove(cases, 1) == 0;
}

static json_t *judge(json_t *const results[2], const json_t *root, double limit, double drift)
{
    json_t *result = result_new(), *cases = json_object_get(result, "cases");
    json_t *gates =
        json_has(root, "gates") ? json_deep_copy(json_object_get(root, "gates")) : json_object();
    if (limit >= 0)
        json_set_real(json_member_object(gates, "latency"), "max_regression", limit);
    compared_judge(cases, json_object_get(results[0], "cases"),
                   json_object_get(results[1], "cases"),
                   &(struct comparing){
                       gates, json_number_or(root, "false_alarms", DEFAULT_FALSE_ALARMS), drift});
    for (size_t i = 0; i < json_array_size(cases); i++)
        waivers_apply(json_array_get(cases, i), json_object_get(root, "waivers"), time(NULL));
    manifest_stamp(result);
    static const char *const of_the_new[] = {"commit", "commit_parents", "uncommitted_changes",
                                             "filter", "shard",          "config_in_repository"};
    for (size_t i = 0; i < COUNT_OF(of_the_new); i++)
        json_copy_member(result, results[1], of_the_new[i]);
    result_finish(result);
    json_decref(gates);
    return result;
}

static enum exit_status compare(const struct arguments *arguments, struct error *error)
{
    struct config config = {0};
    json_t *results[2] = {0};
    double limit = -1, drift = -1;
    enum exit_status status = EXIT_BAD_INPUT;
    const char *config_path = arguments_flag(arguments, "config");
    struct out_folder out = {.arguments = arguments, .path = arguments_flag(arguments, "out")};
    if (out_folder_claim(&out, error) &&
        arguments_quantity(arguments, "limit", QUANTITY_SHARE, &limit, error) &&
        arguments_quantity(arguments, "drift", QUANTITY_SHARE, &drift, error) &&
        (!config_path || config_load(&config, config_path, NULL, error)) &&
        read_both(arguments, results, error)) {
        json_t *result = judge(results, config.root, limit, drift);
        if (arguments_flag(arguments, "filter"))
            json_set_text(result, "filter", arguments_flag(arguments, "filter"));
        json_set_flag(result, "fail_on_inconclusive",
                      !json_is_false(json_object_get(config.root, "fail_on_inconclusive")) ||
                          arguments_flag(arguments, "bisect"));
        status = out_folder_conclude(&out, result, error);
        json_decref(result);
    }
    json_decref(results[0]);
    json_decref(results[1]);
    config_release(&config);
    out_folder_release(&out);
    return arguments_flag(arguments, "bisect") ? status_for_bisect(status, error) : status;
}

const struct command compare_command = {
    .name = "compare",
    .usage = "OLD NEW [OPTIONS]",
    .summary = "Judge two saved results: perfgate's, Jetpack Benchmark's, hyperfine's or Google "
               "Benchmark's.",
    .example = "last-night perfgate-out --limit 5%",
    .needs = "an old result and a new one",
    .flags =
        (const struct flag[]){
            {"config", "FILE", "Take gates and waivers from this config."},
            {"limit", "SHARE", "The largest slowdown that passes. Default: 3%"},
            {"drift", "SHARE",
             "How far two runs of one build differ. Default: as far as their launches do."},
            {"filter", "REGEX", "Compare only the cases in whose id this is found."},
            {"out", "DIR", "Write the reports here. Without it, no file is written."},
            BISECT_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 2,
    .run = compare,
};
