#include "analyzers/gate/baseline.h"
#include "analyzers/gate/run_folder.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"
#include "cli/command.h"

#include <stdlib.h>

static enum exit_status analyze(const struct arguments *arguments, struct error *error)
{
    const char *folder = arguments->words.items[0], *given = arguments_flag(arguments, "baseline");
    json_t *manifest = run_folder_read_manifest(folder, error);
    char *copy = path_join(folder, RUN_BASELINE_COPY);
    json_t *baseline =
        given || file_exists(copy) ? baseline_read(given ? given : copy, error) : NULL;
    enum exit_status status = EXIT_BAD_INPUT;
    if (!error->kind) {
        json_t *result = run_folder_start_result(manifest);
        const json_t *entries = json_object_get(manifest, "cases");
        for (size_t i = 0; i < json_array_size(entries); i++)
            json_array_append_new(
                json_object_get(result, "cases"),
                run_folder_judge_case(folder, json_array_get(entries, i), baseline, NULL));
        result_finish(result);
        status = conclude(result, arguments_flag(arguments, "out"),
                          arguments_flag(arguments, "json"), error);
        json_decref(result);
    }
    free(copy);
    json_decref(baseline);
    json_decref(manifest);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .usage = "RUN_FOLDER [OPTIONS]",
    .summary = "Judge a run folder again, with no device.",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "Write the reports here. Without it, no file is written."},
            {"baseline", "FILE", "Judge against this baseline."},
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .least_words = 1,
    .most_words = 1,
    .run = analyze,
};
