#include "reports/markdown_parts.h"

#include "base/markdown.h"
#include "base/text.h"
#include "reports/language.h"
#include "reports/trade_line.h"
#include "reports/wording.h"

#include <stdlib.h>

enum { ROOM_FOR_WAIVERS = 12000, LONGEST_REASON = 500 };

void markdown_add_lines(struct buffer *out,
                        void (*add)(struct buffer *out, const struct result *result),
                        const struct result *result, size_t room)
{
    struct buffer lines = {0};
    add(&lines, result);
    if (lines.length > 0)
        markdown_add_block(out, lines.data, room);
    buffer_release(&lines);
}

void markdown_add_commit(struct buffer *out, const char *commit)
{
    buffer_add(out, commit, MIN(strspn(commit, "0123456789abcdefABCDEF"), MARKDOWN_COMMIT_DIGITS));
}

void markdown_add_case(struct buffer *out, const struct case_result *judged,
                       struct markdown_layout layout)
{
    buffer_printf(out, "%s %s: ", layout.heading, wording_verdict(judged->verdict));
    markdown_add_text(out, or_empty(judged->entry.title), layout.longest_line);
    buffer_add_text(out, "\n\n");
    struct buffer lines = {0};
    wording_add_case(&lines, judged);
    if (lines.length > 0)
        markdown_add_block(out, lines.data, layout.longest_block);
    buffer_release(&lines);
}

void markdown_add_case_row(struct buffer *out, const struct case_result *judged,
                           struct markdown_layout layout)
{
    bool only_warns = wording_tone(judged) == TONE_WARN;
    buffer_printf(out, "| %s | ", only_warns ? "WARN" : wording_verdict(judged->verdict));
    markdown_add_text(out, or_empty(judged->entry.title), layout.longest_line);
    buffer_add_text(out, " | ");
    const struct check *headline = wording_headline(judged);
    /* A passing case has only this row to say why it got faster. */
    const char *reason = check_comparison(headline)->improved ? wording_first_reason(headline) : "";
    char *message = judged->verdict == VERDICT_ERROR
                        ? xstrdup(wording_case_message(judged))
                        : xprintf("%s: %s%s%s", wording_check(headline),
                                  wording_case_message(judged), *reason ? ": " : "", reason);
    char *trade = trade_line(judged);
    if (trade && check_comparison(headline)->improved) {
        markdown_add_text(out, trade, layout.longest_line);
        buffer_add_text(out, "; ");
    }
    free(trade);
    markdown_add_text(out, message, layout.longest_line);
    buffer_add_text(out, " |\n");
    free(message);
}

void markdown_add_trade_lines(struct buffer *out, const struct result *result, size_t most,
                              struct markdown_layout layout)
{
    case_order cases = wording_worst_first(result);
    size_t count = 0;
    for (size_t i = 0; i < cases.count; i++) {
        char *line = trade_line(cases.items[i]);
        if (line && count++ < most) {
            buffer_add_text(out, "- ");
            markdown_add_text(out, or_empty(cases.items[i]->entry.title), layout.longest_line);
            buffer_add_text(out, ": **");
            markdown_add_text(out, line, layout.longest_line);
            buffer_add_text(out, "**\n");
        }
        free(line);
    }
    if (count > most)
        buffer_printf(out, "- See report.html for %zu more.\n", count - most);
    buffer_add_text(out, count > 0 ? "\n" : "");
    free(cases.items);
}

static void add_language_row(struct buffer *out, const struct case_result *judged,
                             const figure_list *figures, size_t room)
{
    bool only_warns = wording_tone(judged) == TONE_WARN;
    buffer_printf(out, "| %s | ", only_warns ? "WARN" : wording_verdict(judged->verdict));
    markdown_add_text(out, or_empty(judged->entry.title), room);
    for (size_t i = 0; i < figures->count; i++) {
        const struct metric *metric = figures->items[i]->metric;
        struct figure_values values = language_values(judged, metric);
        bool fails = values.new.is_set &&values.check &&values.check->status == STATUS_FAIL;
        buffer_add_text(out, fails ? " | **" : " | ");
        language_add_value(out, metric, values);
        buffer_add_text(out, fails ? "**" : "");
    }
    buffer_add_text(out, " |\n");
}

void markdown_add_language_models(struct buffer *out, const struct result *result, size_t most,
                                  struct markdown_layout layout)
{
    case_order all = wording_worst_first(result), cases = language_cases(&all);
    size_t left = cases.count - MIN(cases.count, most);
    cases.count -= left;
    figure_list figures = language_figures_of(&cases);
    if (cases.count > 0) {
        buffer_add_text(out, "| Verdict | Case |");
        for (size_t i = 0; i < figures.count; i++)
            buffer_printf(out, " %s |", figures.items[i]->title);
        buffer_add_text(out, "\n|---|---|");
        for (size_t i = 0; i < figures.count; i++)
            buffer_add_text(out, "--:|");
        buffer_add_char(out, '\n');
        for (size_t i = 0; i < cases.count; i++)
            add_language_row(out, cases.items[i], &figures, layout.longest_line);
        buffer_add_char(out, '\n');
    }
    if (left > 0)
        buffer_printf(out, "See report.html for the rates of %zu more case%s.\n\n", left,
                      plural(left));
    free(figures.items);
    free(cases.items);
    free(all.items);
}

/* The first case that something was said of, and how many others share it. */
struct row {
    const struct case_result *judged;
    const struct check *check;
    size_t others;
};

struct rows {
    VECTOR(struct row) list;
    json_t *positions; /* in the list, by what was said */
};

static void rows_add(struct rows *rows, const char *key, struct row row)
{
    if (json_has(rows->positions, key)) {
        rows->list.items[(size_t)json_number(rows->positions, key)].others++;
        return;
    }
    json_set_whole(rows->positions, key, (double)rows->list.count);
    *vector_push(&rows->list) = row;
}

static void rows_release(struct rows *rows)
{
    free(rows->list.items);
    json_decref(rows->positions);
}

static void add_others(struct buffer *out, const struct row *row)
{
    if (row->others > 0)
        buffer_printf(out, ", and %zu more", row->others);
}

static void add_uncompared_lines(struct buffer *out, const struct result *result)
{
    struct rows rows = {.positions = json_object()};
    for (size_t i = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        if (judged->not_compared)
            rows_add(&rows, judged->not_compared, (struct row){.judged = judged});
    }
    for (size_t i = 0; i < rows.list.count; i++) {
        const struct row *row = &rows.list.items[i];
        buffer_printf(out, "  not compared %s", or_empty(row->judged->entry.title));
        add_others(out, row);
        buffer_printf(out, ": %s\n", row->judged->not_compared);
    }
    rows_release(&rows);
}

/* A case that passes has only a row, which would hide a changed device or a wider limit. */
static void add_baseline_lines(struct buffer *out, const struct result *result)
{
    struct rows rows = {.positions = json_object()};
    for (size_t i = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        if (judged->verdict == VERDICT_PASS && judged->note &&
            (judged->entry.git.baseline || judged->entry.git.baseline_not_run))
            rows_add(&rows, judged->note, (struct row){.judged = judged});
    }
    for (size_t i = 0; i < rows.list.count; i++) {
        const struct row *row = &rows.list.items[i];
        buffer_printf(out, "  note on %s", or_empty(row->judged->entry.title));
        add_others(out, row);
        buffer_printf(out, ": %s\n", row->judged->note);
    }
    rows_release(&rows);
}

void markdown_add_uncompared(struct buffer *out, const struct result *result, size_t room)
{
    markdown_add_lines(out, add_baseline_lines, result, room);
    markdown_add_lines(out, add_uncompared_lines, result, room);
    markdown_add_lines(out, wording_add_unused, result, room);
}

/* One row for each waiver, with the first check that it covers. */
static struct rows group_by_waiver(const case_list *cases)
{
    struct rows rows = {.positions = json_object()};
    for (size_t i = 0; i < cases->count; i++) {
        const struct case_result *judged = &cases->items[i];
        for (size_t j = 0; j < judged->checks.count; j++) {
            const struct check *check = &judged->checks.items[j];
            if (!check->waiver)
                continue;
            char *key = xprintf("%s\n%s\n%s", or_empty(check->name),
                                or_empty(check->waiver->expires), or_empty(check->waiver->reason));
            rows_add(&rows, key, (struct row){.judged = judged, .check = check});
            free(key);
        }
    }
    return rows;
}

static void add_waiver_row(struct buffer *out, const struct row *row, size_t room)
{
    const struct check *check = row->check;
    char *finding = xprintf("%s: %s", wording_check(check), or_empty(check->message));
    buffer_add_text(out, "| ");
    markdown_add_text(out, or_empty(row->judged->entry.title), room);
    add_others(out, row);
    buffer_add_text(out, " | ");
    markdown_add_text(out, finding, room);
    buffer_add_text(out, " | ");
    markdown_add_text(out, or_empty(check->waiver->expires), strlen("2000-01-01"));
    buffer_add_text(out, " | ");
    char *reason = xstrdup(or_empty(check->waiver->reason));
    for (char *at = reason; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    markdown_add_text(out, reason, LONGEST_REASON);
    buffer_add_text(out, " |\n");
    free(reason);
    free(finding);
}

void markdown_add_waivers(struct buffer *out, const struct result *result,
                          struct markdown_layout layout)
{
    struct rows rows = group_by_waiver(&result->cases);
    if (rows.list.count > 0) {
        size_t start = out->length, shown = 0;
        buffer_printf(out,
                      "%s Waived\n\n| Case | Would fail | Until | Reason |\n|---|---|---|---|\n",
                      layout.heading);
        for (; shown < rows.list.count && out->length - start < ROOM_FOR_WAIVERS; shown++)
            add_waiver_row(out, &rows.list.items[shown], layout.longest_line);
        buffer_add_char(out, '\n');
        size_t left = rows.list.count - shown;
        if (left > 0)
            buffer_printf(out, "See report.html for %zu more waiver%s.\n\n", left, plural(left));
    }
    rows_release(&rows);
}
