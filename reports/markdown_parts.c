#include "reports/markdown_parts.h"

#include "base/markdown.h"
#include "base/text.h"
#include "reports/escaping.h"
#include "reports/figures.h"
#include "reports/report.h"
#include "reports/trade_line.h"
#include "reports/versions.h"
#include "reports/wording.h"

#include <stdlib.h>

enum { ROOM_FOR_WAIVERS = 12000, ROOM_FOR_VERSIONS = 3000, LONGEST_REASON = 500 };
/* A forge scrolls a block of code sideways, and never wraps it. */
enum { BLOCK_WIDTH = 110 };

/* Releases the rows. */
static void add_block(const struct markdown *page, struct buffer *rows, size_t room)
{
    struct buffer wrapped = {0};
    terminal_add_rows(&wrapped, rows, (struct terminal){.width = BLOCK_WIDTH});
    if (wrapped.length > 0) {
        buffer_set_length(&wrapped, wrapped.length - 1);
        markdown_add_block(page->out, wrapped.data, room);
    }
    buffer_release(&wrapped);
}

static void add_conclusion(const struct markdown *page,
                           void (*add)(struct buffer *out, const struct result *result))
{
    struct buffer rows = {0};
    add(&rows, page->result);
    add_block(page, &rows, page->longest_conclusion);
}

static void add_left_out(const struct markdown *page, size_t count, const char *noun)
{
    if (count > 0)
        buffer_printf(page->out, "See report.html for %zu more %s%s.\n\n", count, noun,
                      plural(count));
}

void markdown_add_case(const struct markdown *page, const struct case_result *judged)
{
    buffer_add_text(page->out, page->heading);
    markdown_printf(page->out, page->longest_line, " %s: %s\n\n", wording_verdict(judged->verdict),
                    judged->entry.title);
    struct buffer rows = {0};
    wording_add_case(&rows, page->result, judged, FOR_ANYONE);
    add_block(page, &rows, page->longest_block);
}

static void add_headline(const struct markdown *page, const struct case_result *judged)
{
    const struct check *headline = wording_headline(judged);
    char *message = wording_message(headline, FOR_ANYONE);
    markdown_printf(page->out, page->longest_line, "%s: %s", wording_check(headline), message);
    free(message);
}

static void add_reason_for_gain(const struct markdown *page, const struct case_result *judged)
{
    const struct check *headline = wording_headline(judged);
    const char *reason = check_comparison(headline)->improved ? wording_first_reason(headline) : "";
    if (*reason)
        markdown_printf(page->out, page->longest_line, ". Why: %s", reason);
}

void markdown_add_case_row(const struct markdown *page, const struct case_result *judged)
{
    markdown_printf(page->out, page->longest_line, "| %s | %s | ", wording_outcome(judged),
                    judged->entry.title);
    char *trade = trade_line(judged);
    bool trade_says_all = trade && wording_tone(judged) == TONE_PASS;
    if (trade)
        markdown_printf(page->out, page->longest_line, "**%s**%s", trade,
                        trade_says_all ? "" : "; ");
    if (judged->verdict == VERDICT_ERROR) {
        markdown_printf(page->out, page->longest_line, "%s", judged->entry.error);
    } else {
        if (!trade_says_all)
            add_headline(page, judged);
        add_reason_for_gain(page, judged);
    }
    struct buffer others = {0};
    wording_add_other_failures(&others, judged);
    markdown_printf(page->out, page->longest_line, "%s |\n", others.data);
    buffer_release(&others);
    free(trade);
}

static void add_language_row(const struct markdown *page, const struct case_result *judged,
                             const metric_list *metrics)
{
    markdown_printf(page->out, page->longest_line, "| %s | %s |", wording_outcome(judged),
                    judged->entry.title);
    for (size_t i = 0; i < metrics->count; i++) {
        struct figure figure = figure_of(judged, metrics->items[i]);
        bool fails = figure.new.is_set &&figure.check &&figure.check->status == STATUS_FAIL;
        buffer_printf(page->out, fails ? " **%s** |" : " %s |", figure_format(figure).text);
    }
    buffer_add_char(page->out, '\n');
}

static void add_language_models(const struct markdown *page)
{
    case_order cases = wording_worst_first(page->result);
    metric_list metrics = language_keep_cases(&cases);
    size_t shown = MIN(cases.count, page->most_rows);
    if (shown > 0) {
        buffer_add_text(page->out, "| Verdict | Case |");
        for (size_t i = 0; i < metrics.count; i++)
            buffer_printf(page->out, " %s |", metrics.items[i]->title);
        buffer_add_text(page->out, "\n|---|---|");
        for (size_t i = 0; i < metrics.count; i++)
            buffer_add_text(page->out, "--:|");
        buffer_add_char(page->out, '\n');
        for (size_t i = 0; i < shown; i++)
            add_language_row(page, cases.items[i], &metrics);
        buffer_add_char(page->out, '\n');
    }
    add_left_out(page, cases.count - shown, "language model case");
    free(metrics.items);
    free(cases.items);
}

/* `groups` is {what was said: {first, count}}, in the order in which each was first said. */
static void group_add(json_t *groups, const char *said, const char *name)
{
    json_t *group = json_member_object(groups, said);
    if (!json_has(group, "first"))
        json_set_text(group, "first", or_empty(name));
    json_set_whole(group, "count", json_number(group, "count") + 1);
}

/* ", and 3 more", or "". */
static struct formatted others_in(const json_t *group)
{
    double others = json_number(group, "count") - 1;
    return others > 0 ? format_text(", and %.0f more", others) : (struct formatted){""};
}

static const char *why_not_compared(const struct case_result *judged)
{
    return judged->not_compared;
}

/* A case that passes has only a row, which would hide a changed device or a wider limit. */
static const char *note_on_baseline(const struct case_result *judged)
{
    const struct git_sides *git = &judged->entry.git;
    return judged->verdict == VERDICT_PASS && (git->baseline || git->baseline_not_run)
               ? judged->note
               : NULL;
}

static void add_remarks(const struct markdown *page, const char *label,
                        const char *(*remark_on)(const struct case_result *judged))
{
    json_t *groups = json_object(), *group;
    for (size_t i = 0; i < page->result->cases.count; i++) {
        const struct case_result *judged = &page->result->cases.items[i];
        if (remark_on(judged))
            group_add(groups, remark_on(judged), judged->entry.title);
    }
    struct buffer rows = {0};
    const char *remark;
    json_object_foreach (groups, remark, group) {
        char *text = xprintf("%s%s: %s", json_text(group, "first"), others_in(group).text, remark);
        wording_add_row(&rows, ' ', label, text);
        free(text);
    }
    add_block(page, &rows, page->longest_conclusion);
    json_decref(groups);
}

void markdown_add_overview(const struct markdown *page)
{
    add_language_models(page);
    add_conclusion(page, wording_add_groups);
    add_remarks(page, "note", note_on_baseline);
    add_remarks(page, "not compared", why_not_compared);
    add_conclusion(page, wording_add_unused);
}

void markdown_add_advice(const struct markdown *page)
{
    add_conclusion(page, wording_add_advice);
}

/* Takes over the groups, of which each is a row: its first name, and then its key's cells. */
static void add_table(const struct markdown *page, const char *header, json_t *groups, size_t room,
                      const char *noun)
{
    size_t start = page->out->length, left = json_object_size(groups);
    if (left > 0)
        buffer_printf(page->out, "%s %s", page->heading, header);
    const char *cells;
    json_t *group;
    json_object_foreach (groups, cells, group) {
        if (page->out->length - start >= room)
            break;
        markdown_printf(page->out, page->longest_line, "| %s%s | ", json_text(group, "first"),
                        others_in(group).text);
        buffer_printf(page->out, "%s |\n", cells);
        left--;
    }
    buffer_add_text(page->out, page->out->length > start ? "\n" : "");
    add_left_out(page, left, noun);
    json_decref(groups);
}

void markdown_add_versions(const struct markdown *page)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < page->cases.count; i++) {
        const struct case_result *judged = page->cases.items[i];
        char *old = version_text(page->result, judged, SIDE_OLD),
             *new = version_text(page->result, judged, SIDE_NEW);
        struct buffer cells = {0};
        markdown_printf(&cells, page->longest_line, "%s | %s", old, new);
        if (old)
            group_add(groups, cells.data, judged->entry.title);
        buffer_release(&cells);
        free(old);
        free(new);
    }
    add_table(page, "What was compared\n\n| Case | Old version | New version |\n|---|---|---|\n",
              groups, ROOM_FOR_VERSIONS, "comparison");
}

/* One row for each waiver, with the first finding that it covers. */
static void group_waiver(const struct markdown *page, const struct case_result *judged,
                         const struct check *check, json_t *rows, json_t *groups)
{
    char *reason = xstrdup(or_empty(check->waiver->reason));
    for (char *at = reason; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    char *key = xprintf("%s\n%s\n%s", check->name, or_empty(check->waiver->expires), reason);
    if (!json_has(rows, key)) {
        struct buffer cells = {0};
        char *message = wording_message(check, FOR_ANYONE);
        markdown_printf(&cells, page->longest_line, "%s: %s | ", wording_check(check), message);
        free(message);
        markdown_printf(&cells, LONGEST_REASON, "%s | %s", check->waiver->expires, reason);
        json_set_text(rows, key, cells.data);
        buffer_release(&cells);
    }
    group_add(groups, json_text(rows, key), judged->entry.title);
    free(key);
    free(reason);
}

void markdown_add_waivers(const struct markdown *page)
{
    json_t *rows = json_object(), *groups = json_object();
    for (size_t i = 0; i < page->result->cases.count; i++) {
        const struct case_result *judged = &page->result->cases.items[i];
        for (size_t j = 0; j < judged->checks.count; j++) {
            if (judged->checks.items[j].waiver)
                group_waiver(page, judged, &judged->checks.items[j], rows, groups);
        }
    }
    add_table(page, "Waived\n\n| Case | Would fail | Until | Reason |\n|---|---|---|---|\n", groups,
              ROOM_FOR_WAIVERS, "waiver");
    json_decref(rows);
}
