/* Other people's text inside Markdown, where it must stay text and notify no one. */
#ifndef PERFGATE_BASE_MARKDOWN_H
#define PERFGATE_BASE_MARKDOWN_H

#include "base/buffer.h"

/* Append the first line, for a heading or a cell. It ends in "..." past about `room` bytes. */
void markdown_add_text(struct buffer *out, const char *text, size_t room);

/* Append the lines as a block of code and an empty line, cut in the same way. */
void markdown_add_block(struct buffer *out, const char *text, size_t room);

#endif
