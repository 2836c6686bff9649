#include "base/dates.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/quotation.h"
#include "base/sha256.h"
#include "base/table.h"
#include "base/text.h"
#include "cli/history.h"
#include "records/history/exchange.h"
#include "records/result_file.h"

#include <stdlib.h>

#define LARGEST_IMPORT (1024 * MIB)
#define LARGEST_PASTE (64 * MIB)

struct intake {
    struct history *history;
    const char *commit, *date; /* as given: "" and NULL if not */
    json_t *commits;           /* its keys are those of the results so far */
    struct history_tally tally;
};

/* With git's mark for uncommitted changes, or a step they cause would be blamed on the device. */
static char *commit_of(const struct intake *intake, const struct run_origin *origin)
{
    if (*intake->commit || !origin->commit)
        return xstrdup(intake->commit);
    return xprintf("%s%s", origin->commit,
                   origin->uncommitted_changes == STATED_TRUE ? "-dirty" : "");
}

/* For a run with no name of its own: the same content, commit and time are the same run. */
static char *make_run_name(const json_t *document, const struct history_record *run)
{
    struct buffer identity = {0};
    json_add_document(&identity, document);
    buffer_add_text(&identity, run->commit);
    char *name =
        xprintf("%s-%.6s", format_moment(run->time_s).text, sha256_of(buffer_span(&identity)).hex);
    buffer_release(&identity);
    return name;
}

static char *name_of_run(const struct result *result, const struct history_record *run)
{
    if (*or_empty(result->run.run_id))
        return xstrdup(result->run.run_id);
    json_t *document = document_to_json(&result_document, result);
    char *name = make_run_name(document, run);
    json_decref(document);
    return name;
}

static bool add_result(struct intake *intake, const char *path, struct error *error)
{
    struct result result = {0};
    if (!result_read(path, &result, error)) {
        result_release(&result);
        return false;
    }
    const char *date = intake->date ? intake->date : or_empty(result.run.started);
    char *commit = commit_of(intake, &result.run);
    struct history_record run = {.commit = commit};
    json_object_set_new(intake->commits, commit, json_true());
    if (!*commit)
        progress_note("%s names no commit, so trends can only say on which date something changed; "
                      "add --commit NAME",
                      path);
    if ((*date ||
         fail_input(
             error,
             "the result does not say when it ran; add --date, such as --date 2025-03-09")) &&
        date_parse(span_of(date), &run.time_s, error)) {
        char *name = name_of_run(&result, &run);
        run.run = name;
        history_add_result(intake->history, &result, run, &intake->tally, error);
        free(name);
    }
    free(commit);
    result_release(&result);
    return !error->kind || (error->kind == ERROR_INPUT && error_add_place(error, "%s", path));
}

/* `pasted` is the file's text without its quotation, or NULL if it had none. */
static bool import_bencher(struct intake *intake, const char *path, const struct buffer *pasted,
                           struct error *error)
{
    json_t *benchmarks = pasted ? json_parse_object(path, pasted, JSON_REJECT_DUPLICATES, error)
                                : json_read_file(path, error);
    if (!benchmarks)
        return false;
    struct history_record run = {.commit = intake->commit};
    if (json_has(benchmarks, "format_version"))
        fail_input(error, "this file is perfgate's own, and needs no import; store a result with "
                          "'perfgate history add'");
    else if (!intake->date)
        fail_input(error, "Bencher's format holds no time; give --date, and --commit too");
    else if (date_parse(span_of(intake->date), &run.time_s, error)) {
        char *name = make_run_name(benchmarks, &run);
        run.run = name;
        history_import_bencher(intake->history, benchmarks, run, &intake->tally, error);
        free(name);
    }
    json_decref(benchmarks);
    return !error->kind || (error->kind == ERROR_INPUT && error_add_place(error, "%s", path));
}

/* Marks below the header do not count, since a cell may hold lines that start with them. */
static bool is_pasted(struct span text)
{
    struct table table;
    bool is_table = table_open(&table, text, (const char *const[]){"metric", NULL});
    size_t head = is_table ? text.length - table.rest.length : text.length;
    table_close(&table);
    return text.length <= LARGEST_PASTE && quotation_shows_in((struct span){text.data, head});
}

static bool import_file(struct intake *intake, const char *path, struct error *error)
{
    struct buffer content = {0}, unquoted = {0};
    if (file_read(path, LARGEST_IMPORT, &content, error)) {
        text_normalise_encoding(&content);
        struct span text = {content.data, content.length};
        bool pasted = is_pasted(text);
        if (pasted && quotation_remove(text, &unquoted, error))
            text = buffer_span(&unquoted);
        if (error->kind)
            error_add_place(error, "%s", path);
        else if (span_ends_with(span_of(path), ".json") || span_starts_with(span_trim(text), "{"))
            import_bencher(intake, path, pasted ? &unquoted : NULL, error);
        else if (intake->date || *intake->commit)
            fail_input(error,
                       "%s: each row of a CSV file gives its own time and commit; leave out --date "
                       "and --commit",
                       path);
        else
            history_import_csv(intake->history, path, text, &intake->tally, error);
    }
    buffer_release(&content);
    buffer_release(&unquoted);
    return !error->kind;
}

static void show(const struct intake *intake, const struct arguments *arguments)
{
    const struct history_tally *tally = &intake->tally;
    json_t *document = json_object();
    json_set_whole(document, "added", (double)tally->added);
    json_set_whole(document, "already_held", (double)tally->already_held);
    const char *commit = json_object_size(intake->commits) == 1
                             ? json_object_iter_key(json_object_iter(intake->commits))
                             : intake->commit;
    json_set_text(document, "commit", commit);
    struct buffer text = {0};
    buffer_printf(&text, "added %zu value%s%s%s", tally->added, plural(tally->added),
                  *commit ? " for the commit " : "", json_text(document, "commit"));
    if (tally->already_held > 0)
        buffer_printf(&text, "; %zu already in the history", tally->already_held);
    buffer_add_char(&text, '\n');
    print_as_asked(arguments, document, &text);
}

static void take_all(const struct arguments *arguments,
                     bool (*take)(struct intake *intake, const char *path, struct error *error),
                     struct error *error)
{
    struct intake intake = {.history = history_open_given(arguments, HISTORY_CREATE, error),
                            .commit = arguments_flag_or(arguments, "commit", ""),
                            .commits = json_object(),
                            .date = arguments_flag(arguments, "date")};
    for (size_t i = 1; i < arguments->words.count && !error->kind; i++)
        take(&intake, arguments->words.items[i], error);
    if (intake.tally.added + intake.tally.already_held == 0)
        fail_input(error,
                   "there is no measured value to add; check the files, or fix the run's errors");
    if (history_commit(intake.history, error))
        show(&intake, arguments);
    history_close(intake.history);
    json_decref(intake.commits);
}

void history_action_add(const struct arguments *arguments, struct error *error)
{
    take_all(arguments, add_result, error);
}

void history_action_import(const struct arguments *arguments, struct error *error)
{
    take_all(arguments, import_file, error);
}

void history_action_remove(const struct arguments *arguments, struct error *error)
{
    struct history *history = history_open_given(arguments, HISTORY_CHANGE, error);
    size_t count = arguments->words.count - 1;
    for (size_t i = 0; i < count && !error->kind; i++)
        history_remove_run(history, arguments->words.items[i + 1], error);
    if (history_commit(history, error))
        progress_note("removed %zu run%s", count, plural(count));
    history_close(history);
}
