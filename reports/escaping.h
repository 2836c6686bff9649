/* Formats for markup, in which every %s is a user's text and must stay text. */
#ifndef PERFGATE_REPORTS_ESCAPING_H
#define PERFGATE_REPORTS_ESCAPING_H

#include "base/buffer.h"

/* Both know only %s, which may be NULL, %zu, %.Nf and %%. The first is for XML too. */
void html_printf(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);

/* Of each %s, only the first line is kept, and of that about `room` bytes. */
void markdown_printf(struct buffer *out, size_t room, const char *format, ...) PRINTF_LIKE(3);

#endif
