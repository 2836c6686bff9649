#include "base/table.h"

#include "base/number.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>

#define NO_BREAK_SPACE "\u00a0"

struct parsing {
    struct table_row *row;
    bool is_complete, has_nul;
};

static void keep_cell(void *bytes, size_t length, void *context)
{
    struct parsing *parsing = context;
    struct table_row *row = parsing->row;
    struct span cell = {bytes, length};
    while (span_take(&cell, NO_BREAK_SPACE))
        continue;
    while (span_ends_with(cell, NO_BREAK_SPACE))
        cell.length -= strlen(NO_BREAK_SPACE);
    parsing->has_nul |= length > 0 && memchr(bytes, 0, length);
    *vector_push(&row->starts) = row->text.length;
    buffer_add(&row->text, cell.data, cell.length);
    buffer_add_char(&row->text, '\0');
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct parsing *)context)->is_complete = true;
}

/* libcsv would trim tabs too, which may be the separator. */
static int is_padding(unsigned char character)
{
    return character == ' ';
}

static void *resize(void *bytes, size_t size)
{
    return xreallocarray(bytes, size, 1);
}

static bool has_more(struct table *table)
{
    if (table->rest.length == 0 && table->refill)
        table->rest = table->refill(table->stream);
    return table->rest.length > 0;
}

/* Up to the next quote, or through the next line break, so that libcsv stops at the row's end. */
static struct span take_piece(struct table *table)
{
    struct span piece = {table->rest.data, 0};
    size_t most = MIN(table->rest.length, TABLE_LONGEST_ROW);
    char last;
    do
        last = piece.data[piece.length++];
    while (last != '\n' && last != '\r' && piece.length < most && piece.data[piece.length] != '"');
    span_skip(&table->rest, piece.length);
    table->lines_taken += last == '\n' || (last == '\r' && !span_starts_with(table->rest, "\n"));
    return piece;
}

static bool feed_row(struct table *table, struct csv_parser *parser, struct parsing *parsing,
                     struct error *error)
{
    for (size_t fed = 0; !parsing->is_complete && has_more(table);) {
        struct span piece = take_piece(table);
        if ((fed += piece.length) > TABLE_LONGEST_ROW)
            return fail_input(error, "a row is longer than 1 MiB; look for a quote that is never "
                                     "closed, or check that this is the right file");
        /* A quote inside a plain cell is text, but a stray one in a quoted cell would join rows. */
        csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT_FINI | (parser->quoted ? CSV_STRICT : 0));
        if (csv_parse(parser, piece.data, piece.length, keep_cell, end_row, parsing) < piece.length)
            return fail_input(error,
                              "text follows a closing quote; double the quotes inside a cell");
    }
    table->row_is_ended = parsing->is_complete;
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(parser, keep_cell, end_row, parsing) == 0 ||
           fail_input(error, "a quote is never closed; close it, or restore the file");
}

static bool parse_row(struct table *table, struct table_row *row, struct error *error)
{
    row->starts.count = 0;
    buffer_set_length(&row->text, 0);
    table->line = table->lines_taken + 1;
    struct parsing parsing = {.row = row};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)table->separator);
    csv_set_space_func(&parser, is_padding);
    csv_set_realloc_func(&parser, resize);
    bool parsed = feed_row(table, &parser, &parsing, error);
    csv_free(&parser);
    if (parsed && row->starts.count > TABLE_MOST_CELLS)
        return fail_input(error, "a row has more than %d cells; check that this is the right file",
                          TABLE_MOST_CELLS);
    return parsed && (!parsing.has_nul || fail_input(error, "a row holds NUL bytes; restore the "
                                                            "file, or save it as UTF-8"));
}

bool table_take_row(struct table *table, struct error *error)
{
    while (has_more(table) && parse_row(table, &table->row, error)) {
        if (table->row.text.length > table->row.starts.count)
            return true;
    }
    return false;
}

bool table_split_line(struct span line, char separator, struct table_row *row)
{
    return parse_row(&(struct table){.separator = separator, .rest = line}, row,
                     &(struct error){0});
}

static int folded(char character)
{
    return character == '_' ? ' ' : tolower((unsigned char)character);
}

static bool starts_alike(struct span text, const char *name)
{
    size_t length = 0;
    while (name[length] && length < text.length &&
           folded(text.data[length]) == folded(name[length]))
        length++;
    return !name[length];
}

bool table_mentions(struct span line, const char *name)
{
    while (line.length > 0 && !starts_alike(line, name))
        span_skip(&line, 1);
    return line.length > 0;
}

bool table_cell_is(struct span cell, const char *name)
{
    cell = span_trim(cell);
    return cell.length == strlen(name) && starts_alike(cell, name);
}

/* The separator is the one with which the columns appear. */
static bool is_header(struct table *table, struct span line, const char *const *columns)
{
    if (!table_mentions(line, *columns))
        return false;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        table->separator = *separator;
        bool has_all = table_split_line(line, *separator, &table->header);
        for (const char *const *name = columns; *name && has_all; name++)
            has_all = table_column(table, *name) != NO_COLUMN;
        if (has_all)
            return true;
    }
    return false;
}

bool table_open(struct table *table, struct span text, const char *const *columns)
{
    *table = (struct table){.rest = text, .line = 1};
    while (table->rest.length > 0 && text.length - table->rest.length < TABLE_HEADER_WITHIN) {
        struct span line = {table->rest.data, 0};
        for (size_t before = table->lines_taken; table->lines_taken == before &&
                                                 table->rest.length > 0 &&
                                                 line.length < TABLE_HEADER_WITHIN;)
            line.length += take_piece(table).length;
        if (is_header(table, line, columns))
            return true;
    }
    return false;
}

void table_close(struct table *table)
{
    row_release(&table->header);
    row_release(&table->row);
}

bool table_has_columns(struct span text, const char *const *columns)
{
    struct table table;
    bool found = table_open(&table, text, columns);
    table_close(&table);
    return found;
}

size_t table_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->header.starts.count; i++) {
        if (table_cell_is(span_of(row_cell(&table->header, i)), name))
            return i;
    }
    return NO_COLUMN;
}

const char *row_cell(const struct table_row *row, size_t column)
{
    return column < row->starts.count ? row->text.data + row->starts.items[column] : "";
}

void row_join(const struct table_row *row, size_t first, const char *between, struct buffer *out)
{
    size_t end = row->starts.count;
    while (end > first && !*row_cell(row, end - 1))
        end--;
    for (size_t i = first; i < end; i++) {
        buffer_add_text(out, i > first ? between : "");
        struct span cell = span_trim(span_of(row_cell(row, i)));
        buffer_add(out, cell.data, cell.length);
    }
}

bool row_is_of_totals(const struct table_row *row)
{
    static const char *const names[] = {"total", "total:", "totals", "grand total", "sum"};
    size_t first = 0;
    while (!*row_cell(row, first) && first < row->starts.count)
        first++;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (table_cell_is(span_of(row_cell(row, first)), names[i]))
            return true;
    }
    return false;
}

bool row_has_digit(const struct table_row *row)
{
    for (size_t i = 0; i < row->text.length; i++) {
        if (is_digit(row->text.data[i]))
            return true;
    }
    return false;
}

void row_release(struct table_row *row)
{
    buffer_release(&row->text);
    free(row->starts.items);
    *row = (struct table_row){0};
}

static bool may_mark_thousands(const char *text, char mark)
{
    const char *found = strchr(text, mark);
    text += *text == '-';
    return found && found - text <= 3 && *text != '0' && strspn(found + 1, "0123456789") == 3 &&
           found[4] == '\0';
}

/* Moves them to `out`, and gives their count. */
static size_t take_digits(struct span *text, struct buffer *out)
{
    size_t count = 0;
    while (count < text->length && is_digit(text->data[count]))
        count++;
    buffer_add(out, text->data, count);
    span_skip(text, count);
    return count;
}

/* False unless `mark` can only stand between thousands. `plain` is then the number without it. */
static bool drop_thousands(struct span text, const char *mark, struct buffer *plain)
{
    buffer_add_text(plain, span_take(&text, "-") ? "-" : "");
    size_t groups = 0, leading = span_starts_with(text, "0") ? 0 : take_digits(&text, plain);
    for (; span_take(&text, mark); groups++) {
        if (take_digits(&text, plain) != 3)
            return false;
    }
    bool has_decimals = span_take(&text, ".") || span_take(&text, ",");
    buffer_add_text(plain, has_decimals ? "." : "");
    if (leading == 0 || leading > 3 || (has_decimals && take_digits(&text, plain) == 0))
        return false;
    return text.length == 0 && groups > (size_t)(strchr(",.", *mark) && !has_decimals);
}

/* A plain space is no such mark, since it may stand between two numbers. */
static bool read_with_thousands(const char *cell, double *value)
{
    static const char *const marks[] = {",",      ".",     "'", "\u2019", NO_BREAK_SPACE,
                                        "\u2009", "\u202f"};
    bool is_read = false;
    for (size_t i = 0; i < COUNT_OF(marks) && !is_read; i++) {
        struct buffer plain = {0};
        is_read = strstr(cell, marks[i]) &&
                  drop_thousands(span_trim(span_of(cell)), marks[i], &plain) &&
                  number_parse(span_of(buffer_text(&plain)), value, &(struct error){0});
        buffer_release(&plain);
    }
    return is_read;
}

bool table_number(const struct table *table, const char *cell, double *value, struct error *error)
{
    if (table->separator == ';' && may_mark_thousands(cell, '.'))
        return fail_input(error,
                          "in a file with semicolons between cells, the point in '%s' could mark "
                          "decimals or thousands; "
                          "save the file with commas between cells",
                          cell);
    if (strchr(cell, ',') && !may_mark_thousands(cell, ',')) {
        char *pointed = xstrdup(cell);
        pointed[strcspn(pointed, ",")] = '.';
        bool is_number = number_parse(span_of(pointed), value, &(struct error){0});
        free(pointed);
        if (is_number)
            return true;
    }
    /* Plain numbers, the usual kind, are spared the search. */
    bool is_plain = !cell[strspn(cell, "-0123456789.")] && strchr(cell, '.') == strrchr(cell, '.');
    return (!is_plain && read_with_thousands(cell, value)) ||
           number_parse(span_of(cell), value, error);
}

/* Apostrophes are looked through, so that a text which has its own comes back whole. */
static bool needs_guard(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

void table_add_text(struct buffer *out, const char *text)
{
    char *guarded = xprintf("%s%s", needs_guard(text) ? "'" : "", text);
    if (strpbrk(text, ",;\"\t\r\n ") || strstr(text, NO_BREAK_SPACE)) {
        size_t length = strlen(guarded), room = 2 * length + 2;
        char *quoted = xmalloc(room);
        buffer_add(out, quoted, csv_write(quoted, room, guarded, length));
        free(quoted);
    } else {
        buffer_add_text(out, guarded);
    }
    free(guarded);
}

const char *table_unguarded(const char *cell)
{
    return cell + (*cell == '\'' && needs_guard(cell));
}
