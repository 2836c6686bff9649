#include "analyzers/trends/trends.h"
#include "base/clock.h"
#include "base/dates.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/history.h"
#include "cli/own_output.h"
#include "records/history/exchange.h"
#include "reports/history/trend_report.h"

#include <stdlib.h>

/* Free its pattern even on failure. */
static bool read_selection(struct history_selection *selection, const struct arguments *arguments,
                           struct error *error)
{
    const char *since = arguments_flag(arguments, "since");
    *selection = (struct history_selection){.metric = arguments_flag(arguments, "metric"),
                                            .commit = arguments_flag(arguments, "commit"),
                                            .since_s = INT64_MIN};
    if (since && !date_parse(span_of(since), &selection->since_s, error))
        return error_add_place(error, "--since");
    return arguments_pattern(arguments, "filter", &selection->names, error);
}

static bool write_report(const char *path, const struct buffer *content, struct error *error)
{
    char *folder = path_parent(path);
    bool written = folder_create(folder, error) && file_write(path, buffer_span(content), error);
    free(folder);
    if (written)
        progress_note("wrote %s", path);
    return written;
}

static void report_trends(const struct arguments *arguments, const struct series_set *set,
                          struct trend_limits limits, struct error *error)
{
    struct trends trends = trends_find(set, limits);
    struct buffer text = {0}, page = {0};
    trend_render_text(&text, &trends);
    print_as_asked(arguments, document_to_json(&trends_document, &trends), &text);
    if (arguments_flag(arguments, "html")) {
        for (size_t i = 0; i < set->series.count; i++)
            trend_keep_points(&trends.series.items[i], &set->series.items[i]);
        trend_render_page(&page, &trends);
        write_report(arguments_flag(arguments, "html"), &page, error);
    }
    buffer_release(&page);
    record_release(&trends_record, &trends);
}

void history_action_trends(const struct arguments *arguments, struct error *error)
{
    struct trend_limits limits = USUAL_TREND_LIMITS;
    struct history_selection selection;
    struct series_set set = {0};
    if (read_selection(&selection, arguments, error) &&
        own_output_check(arguments, arguments_flag(arguments, "html"), OUTPUT_TRENDS_PAGE, error) &&
        arguments_quantity(arguments, "min-step", QUANTITY_SHARE, &limits.least_step, error) &&
        arguments_quantity(arguments, "min-creep", QUANTITY_SHARE, &limits.least_creep, error)) {
        struct history *history = history_open_given(arguments, HISTORY_READ, error);
        if (history && history_load(history, &selection, &set, error) && set.series.count == 0)
            fail_input(
                error,
                "the history has no value that matches; loosen --filter, --metric or --since");
        /* Writers need not wait for the analysis. */
        history_close(history);
    }
    if (!error->kind)
        report_trends(arguments, &set, limits, error);
    series_set_release(&set);
    pattern_free(selection.names);
}

void history_add_trends(const struct arguments *arguments, struct result *result)
{
    const char *path = arguments_flag(arguments, "history");
    if (!path)
        return;
    const struct history_selection leading = {.only_leading = true, .since_s = INT64_MIN};
    struct series_set set = {0};
    struct error error = {0};
    struct history *history =
        history_open(path, HISTORY_READ, (double)(HISTORY_USUAL_WAIT_S * NS_PER_S), &error);
    bool loaded = history && history_load(history, &leading, &set, &error);
    history_close(history);
    if (loaded)
        trends_attach(result, &set);
    else
        progress_note("the report will have no trends: %s", error.message);
    series_set_release(&set);
}

void history_action_export(const struct arguments *arguments, struct error *error)
{
    const char *format = arguments_flag_or(arguments, "format", "csv"),
               *path = arguments_flag(arguments, "out");
    bool as_csv = text_same_word(format, "csv");
    if (!as_csv && !text_same_word(format, "bencher")) {
        fail_input(error, "there is no format '%s'; choose csv or bencher", format);
        return;
    }
    struct history_selection selection;
    struct buffer text = {0};
    struct history *history = read_selection(&selection, arguments, error) &&
                                      own_output_check(arguments, path, OUTPUT_EXPORT, error)
                                  ? history_open_given(arguments, HISTORY_READ, error)
                                  : NULL;
    bool exported = history && (as_csv ? history_export_csv
                                       : history_export_bencher)(history, &selection, &text, error);
    history_close(history);
    if (exported && path)
        write_report(path, &text, error);
    else if (exported)
        print_buffer(&text);
    buffer_release(&text);
    pattern_free(selection.names);
}

void history_action_list(const struct arguments *arguments, struct error *error)
{
    struct history *history = history_open_given(arguments, HISTORY_READ, error);
    if (!history)
        return;
    struct history_runs list = {0};
    bool listed = history_list_runs(history, &list, error);
    history_close(history);
    struct buffer text = {0};
    for (size_t i = 0; i < list.runs.count; i++) {
        const struct history_run *run = &list.runs.items[i];
        buffer_printf(&text, "%s  %6zu values  %s\n", run->run, run->values, run->commit);
    }
    if (listed)
        print_as_asked(arguments, record_to_json(&history_runs_record, &list), &text);
    buffer_release(&text);
    record_release(&history_runs_record, &list);
}
