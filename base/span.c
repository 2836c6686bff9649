#include "base/span.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

char *span_copy(struct span span)
{
    return xstrndup(span.data, span.length);
}

bool span_equals(struct span left, struct span right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

bool span_ends_with(struct span span, const char *suffix)
{
    size_t length = strlen(suffix);
    if (span.length < length)
        return false;
    span_skip(&span, span.length - length);
    return span_is(span, suffix);
}

bool span_contains(struct span span, const char *needle)
{
    return span_take_through(&span, needle);
}

struct span span_trim(struct span span)
{
    span_skip_spaces(&span);
    while (span.length > 0 && is_space(span.data[span.length - 1]))
        span.length--;
    return span;
}

bool span_take_field(struct span *span, char separator, struct span *field)
{
    if (span->length == 0)
        return false;
    const char *end = memchr(span->data, separator, span->length);
    *field = (struct span){span->data, end ? (size_t)(end - span->data) : span->length};
    span_skip(span, field->length + (end != NULL));
    return true;
}

bool span_take_line(struct span *span, struct span *line)
{
    if (!span_take_field(span, '\n', line))
        return false;
    while (line->length > 0 && line->data[line->length - 1] == '\r')
        line->length--;
    return true;
}

bool span_take_word(struct span *span, struct span *word)
{
    struct span rest = *span;
    span_skip_spaces(&rest);
    size_t length = 0;
    while (length < rest.length && !is_space(rest.data[length]))
        length++;
    if (length == 0)
        return false;
    *word = (struct span){rest.data, length};
    span_skip(&rest, length);
    *span = rest;
    return true;
}

bool span_take_through(struct span *span, const char *needle)
{
    size_t length = strlen(needle);
    const char *found = span->length ? memmem(span->data, span->length, needle, length) : NULL;
    if (!found)
        return false;
    span_skip(span, (size_t)(found - span->data) + length);
    return true;
}

bool span_take_integer(struct span *span, int64_t *value)
{
    struct span rest = *span;
    span_skip_spaces(&rest);
    bool negative = span_take(&rest, "-");
    int64_t magnitude = 0;
    size_t digits = 0;
    for (; digits < rest.length && is_digit(rest.data[digits]); digits++) {
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, rest.data[digits] - '0', &magnitude))
            return false;
    }
    if (digits == 0)
        return false;
    *value = negative ? -magnitude : magnitude;
    span_skip(&rest, digits);
    *span = rest;
    return true;
}

bool span_take_real(struct span *span, double *value)
{
    struct span rest = *span;
    span_skip_spaces(&rest);

    /* Copying only these characters keeps strtod from reading hexadecimal, "inf" and "nan". */
    char number[64];
    size_t length = 0;
    while (length < MIN(rest.length, sizeof number - 1) && rest.data[length] != '\0' &&
           strchr("0123456789+-.eE", rest.data[length])) {
        number[length] = rest.data[length];
        length++;
    }
    number[length] = '\0';

    char *end;
    double parsed = strtod(number, &end);
    if (end == number || length == sizeof number - 1 || !isfinite(parsed))
        return false;
    *value = parsed;
    span_skip(&rest, (size_t)(end - number));
    *span = rest;
    return true;
}
