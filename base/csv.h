/* Tables as spreadsheets write and read them. */
#ifndef PERFGATE_BASE_CSV_H
#define PERFGATE_BASE_CSV_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/span.h"

enum { CSV_MOST_CELLS = 1000 };

/* Start from {.rest = text, .separator = ','}. */
struct csv_reader {
    struct span rest;
    char separator;
    size_t line, lines_taken; /* `line` is where the last row began, from 1 */
    struct buffer text;
    VECTOR(size_t) starts; /* of the last row's cells in `text` */
};

/* False at the end, or with an error recorded. Lines may end in LF, CRLF or CR. */
bool csv_take_row(struct csv_reader *reader, struct error *error);

/* Of the last row, without quotes or the spaces outside them. "" past its end. */
const char *csv_cell(const struct csv_reader *reader, size_t column);

void csv_reader_release(struct csv_reader *reader);

/* Append a cell. One that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_add_text(struct buffer *out, const char *text);

/* The text that csv_add_text() was given, borrowed from the cell. */
const char *csv_unguarded(const char *cell);

#endif
