#include "workflow/bisect/bisect.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/own_output.h"
#include "cli/planning.h"
#include "cli/where.h"
#include "reports/bisect/report.h"

#include <stdlib.h>

#define DEFAULT_FOLDER "perfgate-bisect"

static bool choose_cases(const void *arguments, struct config *config, struct plan *plan,
                         struct error *error)
{
    return planning_choose(arguments, config, plan, error);
}

/* For a bug report, so without what matters only on this machine. */
static void describe_command(const struct arguments *arguments, char **command)
{
    struct buffer line = {0};
    buffer_add_text(&line, "perfgate bisect ");
    text_add_printable_shell_word(&line, path_from_here(arguments->words.items[0]));
    for (size_t i = 0; i < arguments->flags.count; i++) {
        struct given_flag flag = arguments->flags.items[i];
        if (same_text(flag.name, "out") || same_text(flag.name, "json") ||
            same_text(flag.name, "resume"))
            continue;
        char *value = same_text(flag.name, "set") ? secrets_redacted_setting(flag.value)
                                                  : xstrdup(flag.value);
        buffer_printf(&line, " --%s%s", flag.name, *value ? " " : "");
        if (*value)
            text_add_printable_shell_word(&line, value);
        free(value);
    }
    set_text(command, line.data);
    buffer_release(&line);
}

static enum exit_status show(const struct arguments *arguments, const struct bisection *bisection,
                             const char *folder)
{
    struct buffer text = {0};
    bisect_render_text(&text, bisection);
    buffer_printf(&text, "report: %s/" BISECT_PAGE "\n", folder);
    print_as_asked(arguments, document_to_json(&bisection_document, bisection), &text);
    return bisection->outcome == BISECTION_UNDECIDED ? EXIT_INCONCLUSIVE : EXIT_PASSED;
}

static enum exit_status bisect(const struct arguments *arguments, struct error *error)
{
    if (!arguments_flag(arguments, "good") || !arguments_flag(arguments, "bad")) {
        fail_input(error, "bisect needs a good version and a bad one; add them, as in --good v1.4 "
                          "--bad HEAD, or --runtime --good 1.19.2 --bad 1.22.0");
        return EXIT_BAD_INPUT;
    }
    const char **overrides = arguments_each(arguments, "set");
    struct out_folder out =
        own_output_folder(arguments, arguments_flag_or(arguments, "out", DEFAULT_FOLDER));
    const struct bisect_request request = {
        .run = {.config = arguments->words.items[0], .overrides = overrides},
        .choose_cases = {choose_cases, arguments},
        .find_files = planning_find_files,
        .good = arguments_flag(arguments, "good"),
        .bad = arguments_flag(arguments, "bad"),
        .check = arguments_flag(arguments, "check"),
        .of_runtime = arguments_flag(arguments, "runtime"),
        .is_offline = arguments_flag(arguments, "offline"),
        .folder = out.path,
        .inputs = &out.inputs,
        .keeps_finished = arguments_flag(arguments, "resume"),
    };
    struct bisection bisection = {0};
    describe_command(arguments, &bisection.command);
    enum exit_status status = bisect_run(&request, &bisection, error)
                                  ? show(arguments, &bisection, out.path)
                                  : EXIT_NOT_MEASURED;
    record_release(&bisection_record, &bisection);
    out_folder_release(&out);
    free(overrides);
    return status;
}

const struct command bisect_command = {
    .name = "bisect",
    .usage = "CONFIG | MODEL --good A --bad B [--runtime] [OPTIONS]",
    .summary = "Find the commit, or the runtime release, that made a benchmark worse.",
    .details = "It compares --good with --bad to learn what got worse, and then searches the "
               "versions between them. Your checkout is not touched. If it is interrupted, run the "
               "same command again to continue.",
    .example = "perfgate.yaml --good v1.4 --bad HEAD",
    .needs = "a model or a config",
    .flags =
        (const struct flag[]){
            {"good", "VERSION",
             "A commit from before the regression; with --runtime, a release such as 1.19.2."},
            {"bad", "VERSION", "A commit or release that has the regression."},
            {"runtime", NULL,
             "Search the releases of the runtime, such as ONNX Runtime, in place of commits."},
            {"check", "NAME",
             "Search only for a regression in this check, such as peak_memory or outputs."},
            WHERE_FLAG,
            PLAN_FLAGS,
            OFFLINE_FLAG,
            {"out", "DIR",
             "The folder for the report and each comparison. Default: " DEFAULT_FOLDER},
            {"resume", NULL,
             "Reuse the comparisons of a finished bisection. An interrupted one continues without "
             "this flag."},
            {"json", NULL, "Print bisect.json in place of the summary."},
            {0},
        },
    .most_words = 1,
    .chooses_place = true,
    .run = bisect,
};
