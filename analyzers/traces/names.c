#include "analyzers/traces/names.h"

#include "base/memory.h"

#include <stdlib.h>

void names_init(struct names *names)
{
    /* Pages of this that are never reached cost nothing. */
    *names = (struct names){.texts = xreallocarray(NULL, MOST_NAMES, sizeof(char *))};
    names_add(names, span_of(""));
    names_add(names, span_of("(too many names)"));
}

void names_release(struct names *names)
{
    for (uint32_t i = 0; i < names->count; i++)
        free(names->texts[i]);
    free(names->texts);
    map_release(&names->by_hash);
    *names = (struct names){0};
}

uint32_t names_add(struct names *names, struct span text)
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
