#include "runner/probe/protocol.h"

#include <ctype.h>
#include <stdlib.h>

/* Far above any time or size, and low enough that sums of a few cannot overflow. */
#define LARGEST_NUMBER (INT64_C(1) << 60)

void protocol_add_word(struct buffer *line, const char *word)
{
    buffer_add_text(line, *word ? " " : " %");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (*at <= ' ' || *at == '%' || *at == 0x7f)
            buffer_printf(line, "%%%02X", *at);
        else
            buffer_add_char(line, (char)*at);
    }
}

static bool unescape(char *word)
{
    if (strcmp(word, "%") == 0)
        *word = '\0';
    char *out = word;
    for (const char *at = word; *at; at++) {
        if (*at != '%') {
            *out++ = *at;
            continue;
        }
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            return false;
        *out++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
        at += 2;
    }
    *out = '\0';
    return true;
}

bool protocol_parse(char *line, struct message *message)
{
    message->count = 0;
    for (size_t i = 0; i < PROTOCOL_MOST_WORDS; i++)
        message->words[i] = "";
    for (char *word; (word = strsep(&line, " "));) {
        if (message->count == PROTOCOL_MOST_WORDS || !unescape(word))
            return false;
        message->words[message->count++] = word;
    }
    return true;
}

bool message_is(const struct message *message, const char *verb, size_t argument_count)
{
    return message->count == argument_count + 1 && strcmp(message->words[0], verb) == 0;
}

bool message_numbers(const struct message *message, size_t count, int64_t *numbers)
{
    for (size_t i = 0; i < count; i++) {
        struct span word = span_of(message->words[i + 1]);
        if (!span_take_integer(&word, &numbers[i]) || word.length > 0 || numbers[i] < 0 ||
            numbers[i] > LARGEST_NUMBER)
            return false;
    }
    return true;
}
