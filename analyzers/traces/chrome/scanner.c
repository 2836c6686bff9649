#include "analyzers/traces/chrome/scanner.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

bool scanner_take_nested(struct scanner *scanner, struct token *token)
{
    const char *start = scanner->at;
    for (size_t depth = 0; scanner->at < scanner->end;) {
        char character = *scanner->at;
        if (character == '"') {
            scanner_take_string(scanner, token);
            continue;
        }
        scanner->at++;
        /* Square and curly brackets differ only in the bit of a space. */
        depth += (character | ' ') == '{';
        if ((character | ' ') == '}' && --depth == 0) {
            *token = (struct token){.text = {start, (size_t)(scanner->at - start)}};
            return true;
        }
    }
    return false;
}

bool token_find(struct token object, const char *key, struct token *value)
{
    struct scanner scanner = scanner_inside(object, '{');
    for (struct span found;
         scanner_take_key(&scanner, &found) && scanner_take_value(&scanner, value);) {
        if (span_is(found, key))
            return true;
    }
    return false;
}

static bool take_code_unit(struct span *text, uint32_t *unit)
{
    char digits[5] = {0};
    if (text->length < 6 || !span_starts_with(*text, "\\u"))
        return false;
    memcpy(digits, text->data + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        return false;
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    span_skip(text, 6);
    return true;
}

void take_escape(struct span *text, struct buffer *out)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, BITS = 10, MASK = 0xfc00, PLANE = 0x10000 };
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    uint32_t unit, low;
    if (take_code_unit(text, &unit)) {
        struct span rest = *text;
        if ((unit & MASK) == HIGH && take_code_unit(&rest, &low) && (low & MASK) == LOW) {
            unit = PLANE + ((unit - HIGH) << BITS) + (low - LOW);
            *text = rest;
        }
        text_add_code_point(out, unit);
        return;
    }
    span_skip(text, 1);
    if (text->length == 0)
        return;
    const char *letter = *text->data ? strchr(letters, *text->data) : NULL;
    buffer_add(out, letter ? &meanings[letter - letters] : text->data, 1);
    span_skip(text, 1);
}

struct span unescaped(struct span text, struct buffer *scratch)
{
    buffer_set_length(scratch, 0);
    while (text.length > 0) {
        if (*text.data == '\\') {
            take_escape(&text, scratch);
        } else {
            buffer_add_char(scratch, *text.data);
            span_skip(&text, 1);
        }
    }
    return buffer_span(scratch);
}

bool scanner_check_number(const struct scanner *scanner, struct error *error)
{
    /* The object's opening brace ends the search. */
    const char *start = scanner->at;
    while (is_digit(start[-1]) || start[-1] == ',' || start[-1] == '.')
        start--;
    struct span text = {start, (size_t)(scanner->end - start)};
    double value;
    return number_take(&text, &value, error) || !error->kind;
}

static bool thousandfold_by_double(struct span text, int64_t *value)
{
    double real;
    if (text.length == 0 || !number_take(&text, &real, &(struct error){0}) ||
        !(fabs(real) < 0x1p62 / 1000))
        return false;
    *value = llround(real * 1000);
    return true;
}

/* Times since 1970 in microseconds leave a double no room for nanoseconds. */
bool number_thousandfold(struct span text, int64_t *value)
{
    const uint64_t largest = (UINT64_C(1) << 62) / 10000;
    const char *at = text.data, *end = text.length ? at + text.length : at;
    bool negative = at < end && *at == '-';
    const char *digits = at = negative ? at + 1 : at;
    uint64_t tenths = 0; /* of the result, for rounding */
    if (end - at >= 8 && read_digits(at, 8, &tenths))
        at += 8;
    for (; at < end && is_digit(*at) && tenths < 4 * largest / 10; at++)
        tenths = tenths * 10 + (uint64_t)(*at - '0');
    tenths *= 10000;
    if (at < end && *at == '.' && at > digits) {
        static const uint64_t places[] = {1000, 100, 10, 1};
        size_t place = 0;
        for (at++; at < end && is_digit(*at); at++, place++)
            tenths += place < COUNT_OF(places) ? places[place] * (uint64_t)(*at - '0') : 0;
    }
    if (at != end || at == digits)
        return thousandfold_by_double(text, value);
    int64_t size = (int64_t)((tenths + 5) / 10);
    *value = negative ? -size : size;
    return true;
}
