#include "analyzers/traces/names.h"

#include "base/memory.h"

#include <stdlib.h>

enum { RECENT_BITS = 11, NAME_WORDS = 6, WORD_BYTES = sizeof(uint64_t) };

/* A name of up to 48 bytes is held whole, so finding it again takes no branch on its length. */
struct recent_name {
    uint64_t words[NAME_WORDS];
    uint32_t length, name;
};

void names_init(struct names *names)
{
    /* Pages of this that are never reached cost nothing. */
    *names = (struct names){.texts = xreallocarray(NULL, MOST_NAMES, sizeof(char *)),
                            .recent = xcalloc(1 << RECENT_BITS, sizeof *names->recent)};
    names_add(names, span_of(""));
    names_add(names, span_of("(too many names)"));
}

void names_release(struct names *names)
{
    for (uint32_t i = 0; i < names->count; i++)
        free(names->texts[i]);
    free(names->texts);
    free(names->recent);
    map_release(&names->by_hash);
    *names = (struct names){0};
}

static uint32_t find_or_add(struct names *names, struct span text)
{
    text.length = text.length ? strnlen(text.data, MIN(text.length, LONGEST_NAME_BYTES)) : 0;
    /* Names whose hashes collide take the next free key. */
    uint64_t key = hash_bytes(text);
    for (uint32_t name; (name = map_get(&names->by_hash, key)) != MAP_MISSING; key++) {
        if (span_is(text, names->texts[name]))
            return name;
    }
    if (names->count == MOST_NAMES || names->bytes > MOST_NAME_BYTES) {
        names->passed_limits |= names->count == MOST_NAMES ? LIMIT_NAMES : LIMIT_NAME_BYTES;
        return NAME_OVERFLOW;
    }
    names->texts[names->count] = xstrndup(text.data, text.length);
    names->bytes += text.length;
    map_put(&names->by_hash, key, names->count);
    return names->count++;
}

/* Words that would pass the end of the text overlap those before them. */
static inline uint64_t word_of(struct span text, size_t number)
{
    uint64_t word;
    memcpy(&word, text.data + MIN(number * WORD_BYTES, text.length - WORD_BYTES), WORD_BYTES);
    return word;
}

uint32_t names_add(struct names *names, struct span text)
{
    if (text.length < WORD_BYTES || text.length > NAME_WORDS * WORD_BYTES)
        return find_or_add(names, text);
    uint64_t words[NAME_WORDS], hash = 0;
#pragma GCC unroll NAME_WORDS
    for (size_t i = 0; i < NAME_WORDS; i++) {
        words[i] = word_of(text, i);
        hash = (hash << 7 | hash >> 57) + words[i];
    }
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    struct recent_name *recent = &names->recent[hash >> (64 - RECENT_BITS)];
    uint64_t difference = recent->length ^ text.length;
#pragma GCC unroll NAME_WORDS
    for (size_t i = 0; i < NAME_WORDS; i++)
        difference |= recent->words[i] ^ words[i];
    if (difference) {
        for (size_t i = 0; i < NAME_WORDS; i++)
            recent->words[i] = word_of(text, i);
        recent->length = (uint32_t)text.length;
        recent->name = find_or_add(names, text);
    }
    return recent->name;
}
