/* Text as people type and save it, and as other programs must receive it. */
#ifndef PERFGATE_BASE_TEXT_H
#define PERFGATE_BASE_TEXT_H

#include "base/buffer.h"
#include "base/span.h"

/* Equal but for letter case, and for '-' against '_'. */
bool text_same_word(const char *left, const char *right);

/* Finds the closest of several words. Start from {.typed = word}, then offer each candidate. */
struct nearest_word {
    const char *typed;
    const char *best;
    size_t distance;
};
void nearest_word_offer(struct nearest_word *nearest, const char *candidate);

/* Rewrite a file's bytes as UTF-8 with no byte order mark. UTF-16 is known by its mark. */
void text_normalise_encoding(struct buffer *text);

void text_add_code_point(struct buffer *out, uint32_t code_point);

/*
 * Append as valid UTF-8 that is safe in XML and on a terminal: colour codes are dropped, and
 * broken bytes and control characters other than tab and newline become U+FFFD.
 */
void text_add_printable(struct buffer *out, struct span text);

/* Of the first character, in bytes; 0 if text_add_printable() would not keep it as it is. */
size_t text_printable_length(struct span text);

/* Append as one word of a POSIX shell command, quoted only if it has to be. */
void text_add_shell_word(struct buffer *out, const char *word);

/* The same for a command that is shown: the shell makes each unprintable byte with printf. */
void text_add_printable_shell_word(struct buffer *out, const char *word);

/* "s" unless the count is one. */
const char *plural(size_t count);
const char *plural_of(double count); /* for a saved count, which may be any number */

#endif
