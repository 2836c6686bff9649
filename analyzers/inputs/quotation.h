/* Undoes what Markdown and mail do to pasted text: the "> " of a quotation, and fences. */
#ifndef PERFGATE_ANALYZERS_INPUTS_QUOTATION_H
#define PERFGATE_ANALYZERS_INPUTS_QUOTATION_H

#include "analyzers/inputs/input.h"

/* Whether a text that starts like this has a quoted line or a fence. */
bool quotation_shows_in(struct span start);

/*
 * Takes over `inner`. A fence becomes an empty line, so lines keep their numbers. So does the prose
 * around a fenced trace in JSON, which no reader could pass over.
 */
struct source *source_without_quotation(struct input *inner, struct span start);

#endif
