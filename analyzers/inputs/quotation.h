/* Undoes what Markdown and mail do to pasted text: the "> " of a quotation, and fences. */
#ifndef PERFGATE_ANALYZERS_INPUTS_QUOTATION_H
#define PERFGATE_ANALYZERS_INPUTS_QUOTATION_H

#include "analyzers/inputs/input.h"
#include "base/buffer.h"

/* Whether a text that starts like this has a quoted line or a fence. */
bool quotation_shows_in(struct span start);

enum prose {
    PROSE_KEPT,
    PROSE_DROPPED,     /* all that is outside the fences */
    PROSE_AFTER_TABLE, /* dropped after the last fence, but for lines that may be rows */
};

/* No reader could pass over the prose around a fenced trace in JSON. */
enum prose quotation_prose_of(struct span start);

/* Takes over `inner`. Fences and dropped prose become empty lines, so lines keep their numbers. */
struct source *source_without_quotation(struct input *inner, enum prose prose);

/* The same for a table or a JSON object in memory, which is appended to `out`. */
bool quotation_remove(struct span text, struct buffer *out, struct error *error);

#endif
