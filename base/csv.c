#include "base/csv.h"

#include <stdlib.h>

#define NO_BREAK_SPACE "\xc2\xa0"

static bool at_end_of_cell(const struct csv_reader *reader)
{
    const struct span *rest = &reader->rest;
    return rest->length == 0 || *rest->data == reader->separator || *rest->data == '\n' ||
           *rest->data == '\r';
}

static void skip_padding(struct csv_reader *reader)
{
    while (span_take(&reader->rest, " ") || span_take(&reader->rest, NO_BREAK_SPACE))
        continue;
}

static bool take_quoted(struct csv_reader *reader, struct error *error)
{
    struct span *rest = &reader->rest;
    for (; rest->length > 0; span_skip(rest, 1)) {
        if (span_take(rest, "\"") && !span_starts_with(*rest, "\"")) {
            skip_padding(reader);
            return at_end_of_cell(reader) ||
                   fail_input(error,
                              "text follows a closing quote; double the quotes inside a cell");
        }
        reader->lines_taken += *rest->data == '\n';
        buffer_add_char(&reader->text, *rest->data);
    }
    return fail_input(error, "a quote is never closed; close it, or restore the file");
}

static void take_plain(struct csv_reader *reader)
{
    struct span cell = {reader->rest.data, 0};
    for (; !at_end_of_cell(reader); cell.length++)
        span_skip(&reader->rest, 1);
    while (span_ends_with(cell, " ") || span_ends_with(cell, NO_BREAK_SPACE))
        cell.length -= span_ends_with(cell, " ") ? 1 : strlen(NO_BREAK_SPACE);
    buffer_add(&reader->text, cell.data, cell.length);
}

bool csv_take_row(struct csv_reader *reader, struct error *error)
{
    if (reader->rest.length == 0)
        return false;
    reader->line = ++reader->lines_taken;
    reader->starts.count = 0;
    buffer_set_length(&reader->text, 0);
    do {
        if (reader->starts.count == CSV_MOST_CELLS)
            return fail_input(error,
                              "a row has more than %d cells; check that this is the right file",
                              CSV_MOST_CELLS);
        *vector_push(&reader->starts) = reader->text.length;
        skip_padding(reader);
        if (!span_take(&reader->rest, "\""))
            take_plain(reader);
        else if (!take_quoted(reader, error))
            return false;
        buffer_add_char(&reader->text, '\0');
    } while (span_take(&reader->rest, (const char[]){reader->separator, '\0'}));
    span_take(&reader->rest, "\r");
    span_take(&reader->rest, "\n");
    return true;
}

const char *csv_cell(const struct csv_reader *reader, size_t column)
{
    return column < reader->starts.count ? reader->text.data + reader->starts.items[column] : "";
}

void csv_reader_release(struct csv_reader *reader)
{
    buffer_release(&reader->text);
    free(reader->starts.items);
    *reader = (struct csv_reader){0};
}

/* Apostrophes are looked through, so that a text which has its own comes back whole. */
static bool needs_guard(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

void csv_add_text(struct buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n ") || strstr(text, NO_BREAK_SPACE);
    buffer_add_text(out, quoted ? "\"" : "");
    buffer_add_text(out, needs_guard(text) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            buffer_add_char(out, '"');
        buffer_add_char(out, *text);
    }
    buffer_add_text(out, quoted ? "\"" : "");
}

const char *csv_unguarded(const char *cell)
{
    return cell + (*cell == '\'' && needs_guard(cell));
}
