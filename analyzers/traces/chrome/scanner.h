/*
 * A forgiving cursor over JSON text, for speed and for the invalid forms that real tools write.
 * A function that runs out of text leaves the cursor at its end.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_CHROME_SCANNER_H
#define PERFGATE_ANALYZERS_TRACES_CHROME_SCANNER_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/span.h"

#include <endian.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

struct scanner {
    const char *at, *end;
};

/* A string without its quotes and still escaped, or the text of any other value. */
struct token {
    struct span text;
    bool is_string, has_escapes;
};

/* Just after the opening bracket of an object or an array. Empty for any other token. */
static inline struct scanner scanner_inside(struct token token, char bracket)
{
    if (token.is_string || token.text.length == 0 || *token.text.data != bracket)
        return (struct scanner){0};
    return (struct scanner){token.text.data + 1, token.text.data + token.text.length};
}

/* The next character that is not white space, or NUL at the end. */
static inline char scanner_peek(struct scanner *scanner)
{
    for (; scanner->at < scanner->end; scanner->at++) {
        if ((unsigned char)*scanner->at > ' ')
            return *scanner->at;
    }
    return '\0';
}

static inline const char *find_quote_or_escape(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(__m128i); at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        int found = _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                   _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Where a number or a bare word ends. Square and curly brackets differ in the bit of a space. */
static inline const char *find_punctuation(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(__m128i); at += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)at), space = _mm_set1_epi8(' ');
        __m128i closing =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(',')),
                         _mm_cmpeq_epi8(_mm_or_si128(bytes, space), _mm_set1_epi8('}')));
        int found = _mm_movemask_epi8(
            _mm_or_si128(closing, _mm_cmpeq_epi8(_mm_min_epu8(bytes, space), bytes)));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && *at != ',' && (*at | ' ') != '}' && (unsigned char)*at > ' ')
        at++;
    return at;
}

/* Call at a quote. Some tools escape nothing, so a quote ends it only if punctuation follows. */
static inline bool scanner_take_string(struct scanner *scanner, struct token *token)
{
    const char *start = ++scanner->at;
    bool has_escapes = false;
    while ((scanner->at = find_quote_or_escape(scanner->at, scanner->end)) < scanner->end) {
        const char *found = scanner->at++;
        if (*found == '\\') {
            has_escapes = true;
            scanner->at += scanner->at < scanner->end;
            continue;
        }
        char next = scanner_peek(scanner);
        if (next == ':' || next == ',' || next == '}' || next == ']') {
            *token = (struct token){{start, (size_t)(found - start)}, true, has_escapes};
            return true;
        }
    }
    return false;
}

/* Call at an opening bracket. Nesting only raises a count, so it needs no limit. */
bool scanner_take_nested(struct scanner *scanner, struct token *token);

static inline bool scanner_take_value(struct scanner *scanner, struct token *token)
{
    char first = scanner_peek(scanner);
    if (first == '"')
        return scanner_take_string(scanner, token);
    if (first == '{' || first == '[')
        return scanner_take_nested(scanner, token);
    const char *start = scanner->at, *at = find_punctuation(start, scanner->end);
    scanner->at = at;
    *token = (struct token){.text = {start, (size_t)(at - start)}};
    return at < scanner->end;
}

/* Inside an object, take a key and its colon. False at its closing brace, or at anything wrong. */
static inline bool scanner_take_key(struct scanner *scanner, struct span *key)
{
    char next = scanner_peek(scanner);
    for (; next == ','; next = scanner_peek(scanner))
        scanner->at++;
    struct token token;
    if (next != '"' || !scanner_take_string(scanner, &token) || *scanner->at != ':')
        return false;
    scanner->at++;
    *key = token.text;
    return true;
}

/* Call where scanner_take_key() failed. Fails if that is inside a number, as after the "12," of
 * 12,5. */
bool scanner_check_number(const struct scanner *scanner, struct error *error);

/* A member of an object that was taken as a token. */
bool token_find(struct token object, const char *key, struct token *value);

/* The text without its escapes, kept in `scratch`. */
struct span unescaped(struct span text, struct buffer *scratch);

/* Append the escape at the start of `text`, and move past it. */
void take_escape(struct span *text, struct buffer *out);

/* One to eight at once: pairs of digits, then fours, then all. Eight bytes must be readable. */
static inline bool read_digits(const char *digits, size_t count, uint64_t *value)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    word = (le64toh(word) ^ '0' * ones) << (64 - 8 * count);
    if (((word + 0x76 * ones) | word) & 0x80 * ones)
        return false;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (word * 10000 + (word >> 32)) & UINT32_MAX;
    return true;
}

/* A number times 1000: nanoseconds from microseconds, with no rounding error. */
bool number_thousandfold(struct span text, int64_t *value);

#endif
