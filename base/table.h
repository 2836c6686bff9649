/* CSV as tools write it and spreadsheets save it. libcsv does the parsing and the quoting. */
#ifndef PERFGATE_BASE_TABLE_H
#define PERFGATE_BASE_TABLE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/span.h"

enum { TABLE_MOST_CELLS = 1000, TABLE_LONGEST_ROW = 1 << 20, TABLE_HEADER_WITHIN = 1 << 16 };

#define NO_COLUMN SIZE_MAX

/* {0} is an empty one. */
struct table_row {
    struct buffer text;
    VECTOR(size_t) starts; /* of its cells in `text` */
};

struct table {
    char separator;
    struct table_row header, row;
    size_t line;        /* where the row began, from 1 */
    size_t lines_taken; /* so far */
    bool row_is_ended;  /* by a line break, and not by the end of the text */
    struct span rest;
    /* For a stream, set these after opening: they give the bytes after `rest`, none at the end. */
    struct span (*refill)(void *stream);
    void *stream;
};

/*
 * Find the first line that names all these columns, a list that ends with NULL, in any order and
 * letter case, apart by commas, semicolons, tabs or bars. Borrows the text. Close it even if there
 * is none.
 */
bool table_open(struct table *table, struct span text, const char *const *columns);
void table_close(struct table *table);

/* Whether table_open() would find them. */
bool table_has_columns(struct span text, const char *const *columns);

/* Names are compared in any letter case, and with a space for an underscore. */
bool table_cell_is(struct span cell, const char *name);
bool table_mentions(struct span line, const char *name);

/* The position of the header's first cell of that name, or NO_COLUMN. */
size_t table_column(const struct table *table, const char *name);

/* The next row that is not empty. False at the end, or with an error that lacks only its place. */
bool table_take_row(struct table *table, struct error *error);

/* For rows that stand among other text: fill `row` from one line. False if it is no CSV. */
bool table_split_line(struct span line, char separator, struct table_row *row);

/* Without quotes, or the spaces outside them. "" past the row's end. */
const char *row_cell(const struct table_row *row, size_t column);

/* Append the cells from `first` to the last that is not empty, trimmed, apart by `between`. */
void row_join(const struct table_row *row, size_t first, const char *between, struct buffer *out);

/* Whether its first cell that is not empty says "Total" or the like. */
bool row_is_of_totals(const struct table_row *row);

/* A row of units has none. */
bool row_has_digit(const struct table_row *row);

void row_release(struct table_row *row);

/*
 * number_parse() for a cell that a spreadsheet may have written in its own locale. "1234,5",
 * "1,234.5" and "1.234.567" have one reading and are read; "1,234", and "1.234" among semicolons,
 * have two and are errors.
 */
bool table_number(const struct table *table, const char *cell, double *value, struct error *error);

/* Append a cell. One that a spreadsheet would run as a formula gets an apostrophe in front. */
void table_add_text(struct buffer *out, const char *text);

/* The text that table_add_text() was given, borrowed from the cell. */
const char *table_unguarded(const char *cell);

#endif
