/*
 * The fast path for Chrome's events. A writer puts the same text between the values of most of its
 * events, so that text is learnt from one event, and in the next it need only be compared.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_CHROME_LAYOUT_H
#define PERFGATE_ANALYZERS_TRACES_CHROME_LAYOUT_H

#include "analyzers/traces/chrome/scanner.h"

enum { LAYOUT_MOST_STEPS = 16, LAYOUT_TEXT_BYTES = 16 };

enum layout_value { LAYOUT_STRING, LAYOUT_BARE, LAYOUT_NESTED, LAYOUT_END };

/* Text such as `","ts":`, and then a value. */
struct layout_step {
    uint64_t words[2], masks[2];
    size_t value_length; /* what it has always been; 0 if it varies */
    uint8_t length, value, field;
};

/* {0} fits no event. */
struct layout {
    struct layout_step steps[LAYOUT_MOST_STEPS];
    size_t count;
    bool is_whole;
};

/* The text from `start` up to `end`, and the kind of value after it. False if there is no room. */
static inline bool layout_add(struct layout *layout, const char *start, const char *end,
                              enum layout_value value, size_t value_length, unsigned field)
{
    size_t length = (size_t)(end - start);
    if (layout->count == LAYOUT_MOST_STEPS || length > LAYOUT_TEXT_BYTES)
        return false;
    struct layout_step *step = &layout->steps[layout->count++];
    *step = (struct layout_step){.value_length = value_length,
                                 .length = (uint8_t)length,
                                 .value = (uint8_t)value,
                                 .field = (uint8_t)field};
    memcpy(step->words, start, length);
    memset(step->masks, 0xff, length);
    return true;
}

static inline enum layout_value layout_value_at(char first)
{
    return first == '"' ? LAYOUT_STRING : (first | ' ') == '{' ? LAYOUT_NESTED : LAYOUT_BARE;
}

/*
 * Take an object as the scanner would, and set its `tokens` by their fields. If it has another
 * layout, or a string with an escape, this gives false and leaves the scanner where it was.
 */
static inline bool layout_take(struct layout *layout, struct scanner *scanner, struct token *tokens)
{
    const char *at = scanner->at, *end = scanner->end;
    if (!layout->is_whole)
        return false;
    for (struct layout_step *step = layout->steps; end - at > LAYOUT_TEXT_BYTES; step++) {
        uint64_t first, second;
        memcpy(&first, at, sizeof first);
        memcpy(&second, at + sizeof first, sizeof second);
        if (((first & step->masks[0]) ^ step->words[0]) |
            ((second & step->masks[1]) ^ step->words[1]))
            return false;
        const char *start = at + step->length;
        struct token *token = &tokens[step->field];
        if (step->value == LAYOUT_STRING) {
            at = find_quote_or_escape(start, end);
            *token = (struct token){{start, (size_t)(at - start)}, .is_string = true};
        } else if (step->value == LAYOUT_END) {
            scanner->at = start;
            return true;
        } else if (step->value != layout_value_at(*start)) {
            return false;
        } else if (step->value == LAYOUT_BARE) {
            at = find_punctuation(start, end);
            *token = (struct token){.text = {start, (size_t)(at - start)}};
            if (at == start)
                return false;
        } else {
            struct scanner nested = {start, end};
            scanner_take_nested(&nested, token);
            at = nested.at;
        }
        if (step->value_length == 0)
            continue;
        if ((size_t)(at - start) != step->value_length) {
            step->value_length = 0;
            return false;
        }
        /* The same place, but the processor can go on from here before the search has ended. */
        at = start + *(volatile size_t *)&step->value_length;
    }
    return false;
}

#endif
