/* Undoes what shells and terminals do to text. Each takes over `inner`, and leaves it empty. */
#ifndef PERFGATE_ANALYZERS_INPUTS_TRANSCODE_H
#define PERFGATE_ANALYZERS_INPUTS_TRANSCODE_H

#include "analyzers/inputs/input.h"

/* `encoding` is from encoding_by_mark(). The mark comes out as UTF-8's. */
struct source *source_of_utf16(struct input *inner, const char *encoding);

/* Each CRLF becomes an LF. */
struct source *source_without_terminal_returns(struct input *inner);

/* Each CR, or CRLF, becomes an LF. */
struct source *source_of_cr_lines(struct input *inner);

#endif
