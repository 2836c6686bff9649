/* Undoes what Markdown and mail do to pasted text: the "> " of a quotation, and fences. */
#ifndef PERFGATE_BASE_QUOTATION_H
#define PERFGATE_BASE_QUOTATION_H

#include "base/buffer.h"

/* Whether a text that starts like this has a quoted line or a fence. Only 64 KiB are looked at. */
bool quotation_shows_in(struct span start);

/*
 * Append a table or a JSON object without its quotation. Fences and the prose around them become
 * empty lines, so lines keep their numbers.
 */
bool quotation_remove(struct span text, struct buffer *out, struct error *error);

/* The rest is for a stream. */

enum prose {
    PROSE_KEPT,
    PROSE_DROPPED,     /* all that is outside the fences */
    PROSE_AFTER_TABLE, /* dropped after the last fence, but for lines that may be rows */
};

/* No reader could pass over the prose around a fenced trace in JSON. */
enum prose quotation_prose_of(struct span start);

enum { LONGEST_QUOTE_MARKS = 256 };

/* Start from {.prose = ...}. */
struct quotation {
    enum prose prose;
    bool in_fence, has_fence, has_dropped_prose;
    bool drops_line; /* all but the end of the line that was started last */
};

/* Take the marks off the line that `rest` starts with. Show LONGEST_QUOTE_MARKS bytes, or all. */
bool quotation_start_line(struct quotation *quotation, struct span *rest, struct error *error);

#endif
