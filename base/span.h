/*
 * A borrowed run of bytes that doubles as a parsing cursor. Nothing here needs a closing NUL.
 * Every span_take_* moves the cursor only when it succeeds.
 */
#ifndef PERFGATE_BASE_SPAN_H
#define PERFGATE_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *data;
    size_t length;
};

/* For "%.*s". */
#define SPAN_ARGS(span) (int)(span).length, ((span).data ? (span).data : "")

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.length >= length && (length == 0 || memcmp(span.data, prefix, length) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) && span_starts_with(span, text);
}

/* `count` must not exceed the length. */
static inline void span_skip(struct span *span, size_t count)
{
    if (count == 0)
        return;
    span->data += count;
    span->length -= count;
}

static inline bool span_take(struct span *span, const char *prefix)
{
    if (!span_starts_with(*span, prefix))
        return false;
    span_skip(span, strlen(prefix));
    return true;
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline void span_skip_spaces(struct span *span)
{
    while (span->length > 0 && is_space(*span->data))
        span_skip(span, 1);
}

char *span_copy(struct span span); /* up to any NUL; the caller frees it */
bool span_equals(struct span left, struct span right);
bool span_ends_with(struct span span, const char *suffix);
bool span_contains(struct span span, const char *needle);
struct span span_trim(struct span span);

/* Take all up to the separator, and the separator; with none, take the rest. False when empty. */
bool span_take_field(struct span *span, char separator, struct span *field);

/* The same for a line, without its LF or CRLF. */
bool span_take_line(struct span *span, struct span *line);

/* Skip spaces and take the next run of other characters. */
bool span_take_word(struct span *span, struct span *word);

/* Move to just after the first occurrence of `needle`. */
bool span_take_through(struct span *span, const char *needle);

/* A decimal integer with an optional minus, after optional spaces. Overflow fails. */
bool span_take_integer(struct span *span, int64_t *value);

/*
 * A finite decimal number of at most 62 characters, perhaps with an exponent, after optional
 * spaces. It stops at a comma, so for text that a person or a locale may have shaped, see number.h.
 */
bool span_take_real(struct span *span, double *value);

#endif
