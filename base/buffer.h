/* A growing run of bytes, always followed by a NUL. {0} is an empty one. */
#ifndef PERFGATE_BASE_BUFFER_H
#define PERFGATE_BASE_BUFFER_H

#include "base/error.h"
#include "base/span.h"

#include <stdarg.h>
#include <stddef.h>

struct buffer {
    char *data; /* NULL until something is added; buffer_text() is always safe */
    size_t length;
    size_t capacity;
};

void buffer_release(struct buffer *buffer);

const char *buffer_text(const struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data ? buffer->data : "", buffer->length};
}

/* Hand the text over to the caller, who frees it. The buffer is left empty. */
char *buffer_detach(struct buffer *buffer);

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_span(struct buffer *buffer, struct span bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

/* Add the separator unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);

/* Room for `extra` more bytes. Write there, then call buffer_set_length(). */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_set_length(struct buffer *buffer, size_t length);

void buffer_drop_front(struct buffer *buffer, size_t count);

/* A formatted string that the caller frees. */
char *xprintf(const char *format, ...) PRINTF_LIKE(1);

#endif
