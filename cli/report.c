#include "reports/report.h"
#include "analyzers/gate/verdict.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/history.h"
#include "cli/saved_result.h"

#include <stdlib.h>

static bool keep_matching(json_t *result, const struct arguments *arguments, struct error *error)
{
    if (!saved_result_filter(result, arguments, error))
        return false;
    result_finish(result);
    return json_array_size(json_object_get(result, "cases")) > 0 ||
           fail_input(error, "--filter '%s' matches no case; result.json lists their ids",
                      arguments_flag(arguments, "filter"));
}

static enum exit_status report(const struct arguments *arguments, struct error *error)
{
    const char *given = arguments->words.items[0], *filter = arguments_flag(arguments, "filter"),
               *out = arguments_flag(arguments, "out");
    char *folder = folder_exists(given) ? xstrdup(given) : path_parent(given);
    json_t *result = saved_result_read(given, error);
    if (filter && (!out || folder_is_same(out, folder)))
        fail_input(error, "--filter would replace the run's result with a part of it; give another "
                          "folder with --out");
    if (!error->kind && !folder_exists(given) && !out &&
        strcmp(path_name(given), "result.json") != 0)
        fail_input(error, "'%s' is not in a run folder; say where to write with --out", given);
    if (!error->kind && (!filter || keep_matching(result, arguments, error))) {
        saved_result_make_printable(result);
        struct error lack = {0};
        if (!reports_restore_views(folder, result, &lack))
            progress_note("the page will have no graphs or timelines: %s", lack.message);
        history_add_trends(arguments, result);
        conclude(result, out ? out : folder, arguments_flag(arguments, "json"), error);
    }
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
