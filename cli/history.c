#include "cli/history.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"

#define DEFAULT_FILE "perfgate.history.db"

static const struct action {
    const char *name;
    const char *needs; /* what must follow it, or NULL for nothing */
    const char *flags; /* besides --db and --max-wait */
    void (*run)(const struct arguments *arguments, struct error *error);
} actions[] = {
    {"trends", NULL, "filter metric since min-step min-creep html json", history_action_trends},
    {"add", "a run folder or a result.json", "commit date json", history_action_add},
    {"import", "a file of CSV or of Bencher's JSON", "commit date json", history_action_import},
    {"export", NULL, "filter metric since commit format out", history_action_export},
    {"list", NULL, "json", history_action_list},
    {"remove", "the name of a run, as 'perfgate history list' shows it", "", history_action_remove},
};

struct history *history_open_given(const struct arguments *arguments, enum history_access access,
                                   struct error *error)
{
    const char *path = arguments_flag_or(arguments, "db", env_or("PERFGATE_HISTORY", DEFAULT_FILE));
    double wait_ns = (double)(HISTORY_USUAL_WAIT_S * NS_PER_S);
    if (!arguments_quantity(arguments, "max-wait", QUANTITY_DURATION, &wait_ns, error))
        return NULL;
    return history_open(path, access, wait_ns, error);
}

static bool takes_flag(const struct action *action, const char *name)
{
    struct span rest = span_of(action->flags);
    for (struct span word; span_take_word(&rest, &word);) {
        if (span_is(word, name))
            return true;
    }
    return strcmp(name, "db") == 0 || strcmp(name, "max-wait") == 0;
}

static bool check_usage(const struct action *action, const struct arguments *arguments,
                        struct error *error)
{
    if (action->needs && arguments->words.count < 2)
        return fail_input(error, "'history %s' has nothing to %s; give %s", action->name,
                          action->name, action->needs);
    if (!action->needs && arguments->words.count > 1)
        return fail_input(
            error,
            "'history %s' takes no argument such as '%s'; to name the database file, use --db FILE",
            action->name, arguments->words.items[1]);
    for (size_t i = 0; i < arguments->flags.count; i++) {
        if (!takes_flag(action, arguments->flags.items[i].name))
            return fail_input(error, "'history %s' does not take --%s; leave it out", action->name,
                              arguments->flags.items[i].name);
    }
    return true;
}

static enum exit_status dispatch(const struct arguments *arguments, struct error *error)
{
    struct nearest_word nearest = {.typed = arguments->words.count ? arguments->words.items[0]
                                                                   : actions[0].name};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        nearest_word_offer(&nearest, actions[i].name);
        if (strcmp(actions[i].name, nearest.typed) != 0)
            continue;
        if (check_usage(&actions[i], arguments, error))
            actions[i].run(arguments, error);
        return EXIT_PASSED;
    }
    if (!path_is_vacant(nearest.typed))
        fail_input(error,
                   "'%s' is a path, not an action; to store a run, write 'perfgate history add "
                   "PATH', and to name the database file, --db PATH",
                   nearest.typed);
    else
        fail_input(error,
                   "'history' has no action '%s'; the nearest is '%s', and 'perfgate help history' "
                   "lists all actions",
                   nearest.typed, nearest.best);
    return EXIT_BAD_INPUT;
}

const struct command history_command = {
    .name = "history",
    .usage = "[trends | add RESULT... | import FILE... | export | list | remove RUN...]",
    .summary = "Keep results over time, and find sudden steps and slow creep in them.",
    .details = "'add' stores the results of runs in a SQLite file. 'trends', the default, reports "
               "sudden changes (steps), gradual ones (creep) and noisy devices. 'import' and "
               "'export' exchange CSV or Bencher's JSON with other tools. 'list' shows the stored "
               "runs, and 'remove' deletes some.",
    .example = "add perfgate-out",
    .flags =
        (const struct flag[]){
            {"db", "FILE", "The database file. Default: PERFGATE_HISTORY, or " DEFAULT_FILE},
            {"max-wait", "TIME",
             "How long to wait while another program writes to the file. Default: 60s"},
            {"commit", "NAME",
             "add, import: the commit that was measured. export: only this commit."},
            {"date", "DATE",
             "add, import: the run's date, such as 2025-03-09. Default: when it ran"},
            {"filter", "REGEX", "trends, export: only the cases whose id matches."},
            {"metric", "NAME", "trends, export: only this metric, such as latency."},
            {"since", "DATE", "trends, export: only the runs from this date on."},
            {"min-step", "SHARE", "trends: the smallest sudden change to report. Default: 1%"},
            {"min-creep", "SHARE", "trends: the smallest gradual change to report. Default: 3%"},
            {"html", "FILE", "trends: also write a page of plots."},
            {"format", "NAME", "export: csv, the default, or bencher."},
            {"out", "FILE", "export: write to this file in place of standard output."},
            {"json", NULL, "Print JSON."},
            {0},
        },
    .actions = "trends add import export list remove",
    .most_words = SIZE_MAX,
    .run = dispatch,
};
