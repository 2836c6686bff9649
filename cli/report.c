#include "analyzers/overview/overview.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "base/progress.h"
#include "cli/history.h"
#include "cli/own_output.h"
#include "cli/saved_result.h"
#include "records/run_folder.h"

#include <stdlib.h>

static bool keep_matching(struct result *result, const struct arguments *arguments,
                          struct error *error)
{
    const char *filter = arguments_flag(arguments, "filter");
    if (!filter)
        return true;
    if (!saved_result_filter(result, arguments, error))
        return false;
    set_text(&result->run.filter, filter);
    overview_finish(result);
    return result->cases.count > 0 ||
           fail_input(error, "--filter '%s' matches no case; result.json lists their ids", filter);
}

static bool check_place(const struct arguments *arguments, const struct out_folder *out,
                        bool is_its_folder, struct error *error)
{
    const char *given = arguments->words.items[0];
    if (is_its_folder && arguments_flag(arguments, "filter"))
        return fail_input(error, "--filter would replace the run's result with a part of it; give "
                                 "another folder with --out");
    return out->renders_its_result || arguments_flag(arguments, "out") || !file_exists(given) ||
           fail_input(error, "'%s' is not in a run folder; say where to write with --out", given);
}

static enum exit_status report(const struct arguments *arguments, struct error *error)
{
    const char *given = arguments->words.items[0], *chosen = arguments_flag(arguments, "out");
    char *folder = folder_exists(given) ? xstrdup(given) : path_parent(given);
    bool is_its_folder = !chosen || folder_is_same(chosen, folder);
    struct out_folder out = own_output_folder(arguments, chosen ? chosen : folder);
    out.renders_its_result =
        is_its_folder && (!file_exists(given) || strcmp(path_name(given), RESULT_FILE) == 0);
    struct result result = {0};
    if (saved_result_check_path(given, error) &&
        check_place(arguments, &out, is_its_folder, error) && out_folder_claim(&out, error) &&
        result_read(given, &result, error) && keep_matching(&result, arguments, error)) {
        struct error lack = {0};
        if (!result_read_views(folder, &result, &lack))
            progress_note("the page will have no graphs or timelines: %s", lack.message);
        history_add_trends(arguments, &result);
        own_output_conclude(arguments, &out, &result, error);
    }
    out_folder_release(&out);
    result_release(&result);
    free(folder);
    return EXIT_PASSED;
}

const struct command report_command = {
    .name = "report",
    .usage = "RUN_FOLDER [OPTIONS]",
    .summary = "Write the reports of an earlier run again, or of only some of its cases.",
    .details = "It writes report.html, summary.md and junit.xml from the run's result.json. The "
               "verdicts stay as they are; to apply new limits to a run, use 'perfgate analyze'.",
    .example = "perfgate-out --filter pixel --out pixel",
    .needs = "a run folder",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "Write the reports here. Default: the run folder."},
            {"filter", "REGEX", "Report only the cases whose id matches. Needs --out."},
            HISTORY_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = 1,
    .run = report,
};
