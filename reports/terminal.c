#include "reports/figures.h"
#include "reports/report.h"
#include "reports/trade_line.h"
#include "reports/wording.h"

#include <stdlib.h>

/* A row is a mark, a label and its text. A narrow screen has no room for the labels' column. */
enum { NARROW = 56, NARROW_INDENT = 4 };
/* In a larger run, a case with nothing to say takes one line. */
enum { MOST_CASES_IN_FULL = 12 };

#define RED "1;31"
#define YELLOW "1;33"
#define GREEN "1;32"

static void add_coloured(struct buffer *out, struct span text, const char *code,
                         struct terminal terminal)
{
    if (terminal.colour && code)
        buffer_printf(out, "\x1b[%sm%.*s\x1b[0m", code, SPAN_ARGS(text));
    else
        buffer_add(out, text.data, text.length);
}

static size_t columns_of(struct span text)
{
    size_t columns = 0;
    for (size_t i = 0; i < text.length; i++)
        columns += (text.data[i] & 0xc0) != 0x80;
    return columns;
}

/* Breaks only between words, so that a name or a number can still be searched for. */
static void add_wrapped(struct buffer *out, struct span text, size_t column, size_t indent,
                        size_t width)
{
    for (bool is_first = true; text.length > 0; is_first = false) {
        struct span spaced = text, word;
        if (!span_take_word(&text, &word))
            break;
        spaced.length -= text.length;
        if (!is_first && width && column + columns_of(spaced) > width) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
            spaced = word;
        }
        buffer_add(out, spaced.data, spaced.length);
        column += columns_of(spaced);
    }
    buffer_add_char(out, '\n');
}

static void add_row(struct buffer *out, struct span row, struct terminal terminal)
{
    bool is_all_label =
        row.length < WORDING_TEXT_COLUMN || row.data[WORDING_TEXT_COLUMN - 1] != ' ';
    struct span label = {row.data, is_all_label ? row.length : WORDING_TEXT_COLUMN};
    span_skip(&row, label.length);
    bool is_narrow = terminal.width && terminal.width < NARROW;
    /* A command must stay one line, to be copied. */
    size_t width = span_contains(label, "repeat") ? 0 : terminal.width;
    while (is_narrow && label.length > NARROW_INDENT && span_ends_with(label, "   "))
        label.length--;
    add_coloured(out, label,
                 span_starts_with(label, "x")   ? RED
                 : span_starts_with(label, " ") ? NULL
                                                : YELLOW,
                 terminal);
    add_wrapped(out, row, label.length, is_narrow ? NARROW_INDENT : WORDING_TEXT_COLUMN, width);
}

void terminal_add_rows(struct buffer *out, struct buffer *rows, struct terminal terminal)
{
    struct span rest = {rows->data, rows->length};
    for (struct span row; span_take_line(&rest, &row);)
        add_row(out, row, terminal);
    if (rows->length > 0)
        buffer_add_char(out, '\n');
    buffer_release(rows);
}

static void add_heading(struct buffer *out, enum verdict verdict, const char *text,
                        struct terminal terminal)
{
    struct span word = span_of(wording_verdict(verdict));
    add_coloured(out, word,
                 verdict == VERDICT_PASS           ? GREEN
                 : verdict == VERDICT_INCONCLUSIVE ? YELLOW
                                                   : RED,
                 terminal);
    buffer_add_text(out, "  ");
    add_wrapped(out, span_of(text), word.length + 2, NARROW_INDENT, terminal.width);
}

static void add_rates(struct buffer *out, const struct case_result *judged)
{
    const char *separator = "";
    for (const struct metric *const *rate = language_metrics; metric_leads(*rate); rate++) {
        struct formatted shown = figure_format(figure_of(judged, *rate));
        if (*shown.text) {
            buffer_printf(out, "%s%s %s", separator, (*rate)->short_title, shown.text);
            separator = ", ";
        }
    }
}

static void add_in_a_line(struct buffer *out, const struct case_result *judged,
                          struct terminal terminal)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: ", or_empty(judged->entry.title));
    const struct check *headline = wording_headline(judged);
    const struct metric *metric = check_comparison(headline)->metric;
    if (language_has_rate(judged)) {
        add_rates(&line, judged);
    } else {
        if (metric && metric->is_declared)
            buffer_printf(&line, "%s ", wording_check(headline));
        buffer_add_text(&line, wording_case_message(judged));
    }
    char *trade = trade_line(judged);
    if (trade)
        buffer_printf(&line, "; in short, %s", trade);
    free(trade);
    add_heading(out, judged->verdict, line.data, terminal);
    buffer_release(&line);
}

static void add_cases(struct buffer *out, const struct result *result, enum tone tone,
                      struct terminal terminal)
{
    const case_list *cases = &result->cases;
    bool in_a_line = tone == TONE_PASS && cases->count > MOST_CASES_IN_FULL;
    size_t start = out->length;
    for (size_t i = 0; i < cases->count; i++) {
        const struct case_result *judged = &cases->items[i];
        if (wording_tone(judged) != tone)
            continue;
        if (in_a_line && !(judged->entry.git.baseline && judged->note)) {
            add_in_a_line(out, judged, terminal);
            continue;
        }
        struct buffer rows = {0};
        add_heading(out, judged->verdict, or_empty(judged->entry.title), terminal);
        wording_add_case(&rows, result, judged, FOR_THE_OWNER);
        terminal_add_rows(out, &rows, terminal);
    }
    if (in_a_line && out->length > start)
        buffer_add_char(out, '\n');
}

void terminal_render(struct buffer *out, const struct result *result, struct terminal terminal)
{
    /* A CI log opens at its end, so the worst comes last. */
    for (size_t tone = TONE_COUNT; tone-- > 0;)
        add_cases(out, result, (enum tone)tone, terminal);
    struct buffer text = {0};
    wording_add_advice(&text, result);
    wording_add_unused(&text, result);
    wording_add_groups(&text, result);
    terminal_add_rows(out, &text, terminal);
    wording_add_counts(&text, result);
    add_heading(out, result->verdict, buffer_text(&text), terminal);
    buffer_release(&text);
}
