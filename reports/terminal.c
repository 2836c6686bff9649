#include "base/memory.h"
#include "reports/report.h"
#include "reports/wording.h"

/* A row is a mark, a label and its text. A narrow screen has no room for the labels' column. */
enum { TEXT_COLUMN = 15, NARROW = 56, NARROW_INDENT = 4 };
/* In a larger run, a case with nothing to say takes one line. */
enum { MOST_CASES_IN_FULL = 12 };
enum { RANKS = 5 };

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

/* Breaks only between words, so that a name or a figure can still be searched for. */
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
    struct span label = {row.data, MIN(row.length, TEXT_COLUMN)};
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
    add_wrapped(out, row, label.length, is_narrow ? NARROW_INDENT : TEXT_COLUMN, width);
}

/* Releases the rows. */
static void add_rows(struct buffer *out, struct buffer *rows, struct terminal terminal)
{
    struct span rest = {rows->data, rows->length};
    for (struct span row; span_take_line(&rest, &row);)
        add_row(out, row, terminal);
    if (rows->length > 0)
        buffer_add_char(out, '\n');
    buffer_release(rows);
}

static void add_heading(struct buffer *out, const json_t *judged, const char *text,
                        struct terminal terminal)
{
    struct span verdict = span_of(wording_verdict(judged));
    add_coloured(out, verdict,
                 json_text_is(judged, "verdict", "pass")           ? GREEN
                 : json_text_is(judged, "verdict", "inconclusive") ? YELLOW
                                                                   : RED,
                 terminal);
    buffer_add_text(out, "  ");
    add_wrapped(out, span_of(text), verdict.length + 2, NARROW_INDENT, terminal.width);
}

/* A CI log opens at its end, so the worst comes last. */
static size_t rank_of(const json_t *result_case)
{
    static const char *const worse_tones[RANKS - 1] = {"warn", "inconclusive", "error", "fail"};
    for (size_t i = 0; i < COUNT_OF(worse_tones); i++) {
        if (strcmp(wording_tone(result_case), worse_tones[i]) == 0)
            return i + 1;
    }
    return 0;
}

static void add_in_brief(struct buffer *out, const json_t *result_case, struct terminal terminal)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: %s", json_text(result_case, "title"),
                  wording_case_message(result_case));
    add_heading(out, result_case, line.data, terminal);
    buffer_release(&line);
}

void terminal_render(struct buffer *out, const json_t *result, struct terminal terminal)
{
    const json_t *cases = json_object_get(result, "cases"), *result_case;
    struct buffer text = {0};
    size_t i, start = out->length;
    for (size_t rank = 0; rank < RANKS; rank++) {
        bool is_brief = rank == 0 && json_array_size(cases) > MOST_CASES_IN_FULL;
        json_array_foreach (cases, i, result_case) {
            if (rank_of(result_case) != rank)
                continue;
            if (is_brief) {
                add_in_brief(out, result_case, terminal);
                continue;
            }
            add_heading(out, result_case, json_text(result_case, "title"), terminal);
            wording_add_case(&text, result_case);
            add_rows(out, &text, terminal);
        }
        if (is_brief && out->length > start)
            buffer_add_char(out, '\n');
    }
    wording_add_advice(&text, result);
    wording_add_unused(&text, result);
    wording_add_groups(&text, result);
    add_rows(out, &text, terminal);
    wording_add_counts(&text, result);
    add_heading(out, result, buffer_text(&text), terminal);
    buffer_release(&text);
}
