#include "base/text.h"

#include "base/encoding.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, LONGEST_COMPARED_WORD = 64 };

static int folded(char character)
{
    return character == '-' ? '_' : tolower((unsigned char)character);
}

bool text_same_word(const char *left, const char *right)
{
    while (*left && folded(*left) == folded(*right)) {
        left++;
        right++;
    }
    return *left == '\0' && *right == '\0';
}

static size_t edit_distance(const char *typed, const char *word)
{
    size_t width = strnlen(word, LONGEST_COMPARED_WORD);
    size_t row[LONGEST_COMPARED_WORD + 1];
    for (size_t column = 0; column <= width; column++)
        row[column] = column;
    for (size_t line = 0; typed[line] && line < LONGEST_COMPARED_WORD; line++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= width; column++) {
            size_t replaced = diagonal + (folded(typed[line]) != folded(word[column - 1]));
            size_t inserted = MIN(row[column], row[column - 1]) + 1;
            diagonal = row[column];
            row[column] = MIN(replaced, inserted);
        }
    }
    return row[width];
}

void nearest_word_offer(struct nearest_word *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->typed, candidate);
    /* People drop whole parts of a name: "fallback" for "delegate_fallback". */
    if (strlen(nearest->typed) >= 4 && strcasestr(candidate, nearest->typed))
        distance = MIN(distance, 2);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void text_add_code_point(struct buffer *out, uint32_t code_point)
{
    static const unsigned char lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    int followers = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_add_char(out, (char)(lead_marks[followers] | (code_point >> (6 * followers))));
    while (followers-- > 0)
        buffer_add_char(out, (char)(0x80 | ((code_point >> (6 * followers)) & 0x3f)));
}

static bool is_surrogate(uint32_t code_point)
{
    return code_point >= 0xd800 && code_point < 0xe000;
}

void text_normalise_encoding(struct buffer *text)
{
    struct span bytes = {text->data, text->length};
    const char *encoding = encoding_by_mark(bytes);
    struct buffer converted = {0};
    if (encoding && encoding_convert(encoding, &bytes, &converted)) {
        buffer_release(text);
        *text = converted;
    }
    if (span_starts_with((struct span){text->data, text->length}, UTF8_MARK))
        buffer_drop_front(text, strlen(UTF8_MARK));
}

/* Takes at least one byte. */
static uint32_t take_code_point(struct span *text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text->data;
    span_skip(text, 1);
    if (lead < 0x80)
        return lead;
    size_t followers = (size_t)(lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (followers == 0 || lead > 0xf4 || followers > text->length)
        return REPLACEMENT_CHARACTER;

    uint32_t code_point = lead & (0x3fU >> followers);
    for (size_t i = 0; i < followers; i++) {
        if ((text->data[i] & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        code_point = code_point << 6 | (text->data[i] & 0x3f);
    }
    span_skip(text, followers);
    return code_point < smallest[followers] ? REPLACEMENT_CHARACTER : code_point;
}

static bool is_printable(uint32_t code_point)
{
    if (code_point < 0x20)
        return code_point == '\t' || code_point == '\n';
    bool control = code_point >= 0x7f && code_point < 0xa0;
    bool not_a_character = code_point == 0xfffe || code_point == 0xffff || code_point > 0x10ffff;
    return !control && !is_surrogate(code_point) && !not_a_character;
}

size_t text_printable_length(struct span text)
{
    struct span rest = text;
    uint32_t code_point = text.length > 0 ? take_code_point(&rest) : 0;
    bool is_broken = code_point == REPLACEMENT_CHARACTER && !span_starts_with(text, "\xef\xbf\xbd");
    return is_printable(code_point) && !is_broken ? text.length - rest.length : 0;
}

static bool take_colour_code(struct span *text)
{
    struct span rest = *text;
    if (!span_take(&rest, "\x1b["))
        return false;
    while (rest.length > 0 && (is_digit(*rest.data) || *rest.data == ';'))
        span_skip(&rest, 1);
    if (!span_take(&rest, "m"))
        return false;
    *text = rest;
    return true;
}

void text_add_printable(struct buffer *out, struct span text)
{
    while (text.length > 0) {
        if (take_colour_code(&text))
            continue;
        uint32_t code_point = take_code_point(&text);
        text_add_code_point(out, is_printable(code_point) ? code_point : REPLACEMENT_CHARACTER);
    }
}

void text_add_shell_word(struct buffer *out, const char *word)
{
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at));
    if (plain) {
        buffer_add_text(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            buffer_add_text(out, "'\\''");
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '\'');
}

void text_add_printable_shell_word(struct buffer *out, const char *word)
{
    if (!*word)
        text_add_shell_word(out, word);
    for (const char *at = word; *at;) {
        const char *end = at;
        for (size_t length; *end && (length = text_printable_length(span_of(end))) > 0;)
            end += length;
        if (end == at) {
            buffer_printf(out, "\"$(printf '\\%03o')\"", (unsigned char)*at++);
            continue;
        }
        char *part = xstrndup(at, (size_t)(end - at));
        text_add_shell_word(out, part);
        free(part);
        at = end;
    }
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

const char *plural_of(double count)
{
    return count >= 0.5 && count < 1.5 ? "" : "s";
}
