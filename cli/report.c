#include "reports/report.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/progress.h"
#include "cli/history.h"
#include "cli/out_folder.h"
#include "cli/saved_result.h"

#include <stdlib.h>

static bool keep_matching(json_t *result, const struct arguments *arguments, struct error *error)
{
    if (!saved_result_filter(result, arguments, error))
        return false;
    json_set_text(result, "filter", arguments_flag(arguments, "filter"));
    result_finish(result);
    return json_array_size(json_object_get(result, "cases")) > 0 ||
           fail_input(error, "--filter '%s' matches no case; result.json lists their ids",
                      arguments_flag(arguments, "filter"));
}

static bool check_place(const struct out_folder *out, bool is_its_folder, struct error *error)
{
    const char *given = out->arguments->words.items[0];
    if (is_its_folder && arguments_flag(out->arguments, "filter"))
        return fail_input(error, "--filter would replace the run's result with a part of it; give "
                                 "another folder with --out");
    return out->renders_its_result || arguments_flag(out->arguments, "out") ||
           !file_exists(given) ||
           fail_input(error, "'%s' is not in a run folder; say where to write with --out", given);
}

static enum exit_status report(const struct arguments *arguments, struct error *error)
{
    const char *given = arguments->words.items[0], *chosen = arguments_flag(arguments, "out");
    char *folder = folder_exists(given) ? xstrdup(given) : path_parent(given);
    bool is_its_folder = !chosen || folder_is_same(chosen, folder);
    struct out_folder out = {
        .arguments = arguments,
        .path = chosen ? chosen : folder,
        .renders_its_result =
            is_its_folder && (!file_exists(given) || strcmp(path_name(given), "result.json") == 0),
    };
    json_t *result = check_place(&out, is_its_folder, error) && out_folder_claim(&out, error)
                         ? saved_result_read(given, error)
                         : NULL;
    if (result &&
        (!arguments_flag(arguments, "filter") || keep_matching(result, arguments, error))) {
        saved_result_make_printable(result);
        struct error lack = {0};
        if (!reports_restore_views(folder, result, &lack))
            progress_note("the page will have no graphs or timelines: %s", lack.message);
        history_add_trends(arguments, result);
        out_folder_conclude(&out, result, error);
    }
    out_folder_release(&out);
    json_decref(result);
    free(folder);
    return EXIT_PASSED;
}

const struct command report_command = {
    .name = "report",
    .usage = "RUN_FOLDER [OPTIONS]",
    .summary = "Render a saved result again in every format, without judging it.",
    .example = "perfgate-out --filter pixel --out pixel",
    .needs = "a run folder",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "Write the reports here. Default: the run folder."},
            {"filter", "REGEX", "Report only the cases in whose id this is found. Needs --out."},
            HISTORY_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 1,
    .run = report,
};
