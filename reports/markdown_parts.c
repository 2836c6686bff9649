#include "reports/markdown_parts.h"

#include "base/markdown.h"
#include "base/memory.h"
#include "base/text.h"
#include "reports/wording.h"

#include <stdlib.h>

enum { ROOM_FOR_WAIVERS = 12000, LONGEST_REASON = 500 };

void markdown_add_lines(struct buffer *out, void (*add)(struct buffer *out, const json_t *subject),
                        const json_t *subject, size_t room)
{
    struct buffer lines = {0};
    add(&lines, subject);
    if (lines.length > 0)
        markdown_add_block(out, lines.data, room);
    buffer_release(&lines);
}

void markdown_add_commit(struct buffer *out, const char *commit)
{
    buffer_add(out, commit, MIN(strspn(commit, "0123456789abcdefABCDEF"), MARKDOWN_COMMIT_DIGITS));
}

void markdown_add_case(struct buffer *out, const json_t *result_case, struct markdown_layout layout)
{
    buffer_printf(out, "%s %s: ", layout.heading, wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), layout.longest_line);
    buffer_add_text(out, "\n\n");
    markdown_add_lines(out, wording_add_case, result_case, layout.longest_block);
}

void markdown_add_case_row(struct buffer *out, const json_t *result_case,
                           struct markdown_layout layout)
{
    bool only_warns = strcmp(wording_tone(result_case), "warn") == 0;
    buffer_printf(out, "| %s | ", only_warns ? "WARN" : wording_verdict(result_case));
    markdown_add_text(out, json_text(result_case, "title"), layout.longest_line);
    buffer_add_text(out, " | ");
    char *message = json_text_is(result_case, "verdict", "error")
                        ? xstrdup(wording_case_message(result_case))
                        : xprintf("%s: %s", wording_check(wording_headline(result_case)),
                                  wording_case_message(result_case));
    markdown_add_text(out, message, layout.longest_line);
    buffer_add_text(out, " |\n");
    free(message);
}

/* Rows keep the first case of each key, and count the others. `check` may be NULL. */
static void add_to_group(json_t *rows, const char *key, json_t *result_case, json_t *check)
{
    json_t *row = json_object_get(rows, key);
    if (row)
        json_set_whole(row, "others", json_number(row, "others") + 1);
    else
        json_object_set_new(rows, key,
                            json_pack("{s:O,s:O*}", "case", result_case, "check", check));
}

static void add_uncompared_lines(struct buffer *out, const json_t *result)
{
    json_t *rows = json_object(), *result_case, *row;
    size_t i;
    const char *why;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        if (json_has(result_case, "not_compared"))
            add_to_group(rows, json_text(result_case, "not_compared"), result_case, NULL);
    }
    json_object_foreach (rows, why, row) {
        buffer_printf(out, "  not compared %s", json_text(json_object_get(row, "case"), "title"));
        if (json_has(row, "others"))
            buffer_printf(out, ", and %.0f more", json_number(row, "others"));
        buffer_printf(out, ": %s\n", why);
    }
    json_decref(rows);
}

void markdown_add_uncompared(struct buffer *out, const json_t *result, size_t room)
{
    markdown_add_lines(out, add_uncompared_lines, result, room);
    markdown_add_lines(out, wording_add_unused, result, room);
}

/* One row for each waiver, with the first check that it covers. */
static json_t *group_by_waiver(const json_t *result)
{
    json_t *rows = json_object(), *result_case, *check;
    size_t i, j;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        json_array_foreach (json_object_get(result_case, "checks"), j, check) {
            const json_t *waiver = json_object_get(check, "waiver");
            if (!waiver)
                continue;
            char *key = xprintf("%s\n%s\n%s", json_text(check, "name"),
                                json_text(waiver, "expires"), json_text(waiver, "reason"));
            add_to_group(rows, key, result_case, check);
            free(key);
        }
    }
    return rows;
}

static void add_waiver_row(struct buffer *out, const json_t *row, size_t room)
{
    const json_t *check = json_object_get(row, "check");
    char *finding = xprintf("%s: %s", wording_check(check), json_text(check, "message"));
    buffer_add_text(out, "| ");
    markdown_add_text(out, json_text(json_object_get(row, "case"), "title"), room);
    if (json_has(row, "others"))
        buffer_printf(out, ", and %.0f more", json_number(row, "others"));
    buffer_add_text(out, " | ");
    markdown_add_text(out, finding, room);
    buffer_add_text(out, " | ");
    markdown_add_text(out, json_text(json_object_get(check, "waiver"), "expires"),
                      strlen("2000-01-01"));
    buffer_add_text(out, " | ");
    char *reason = xstrdup(json_text(json_object_get(check, "waiver"), "reason"));
    for (char *at = reason; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    markdown_add_text(out, reason, LONGEST_REASON);
    buffer_add_text(out, " |\n");
    free(reason);
    free(finding);
}

void markdown_add_waivers(struct buffer *out, const json_t *result, struct markdown_layout layout)
{
    json_t *rows = group_by_waiver(result), *row;
    size_t start = out->length, left = json_object_size(rows);
    const char *key;
    if (left > 0)
        buffer_printf(out,
                      "%s Waived\n\n| Case | Would fail | Until | Reason |\n|---|---|---|---|\n",
                      layout.heading);
    json_object_foreach (rows, key, row) {
        if (out->length - start < ROOM_FOR_WAIVERS) {
            add_waiver_row(out, row, layout.longest_line);
            left--;
        }
    }
    if (out->length > start)
        buffer_add_char(out, '\n');
    if (left > 0)
        buffer_printf(out, "See report.html for %zu more waiver%s.\n\n", left, plural(left));
    json_decref(rows);
}
