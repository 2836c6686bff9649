#include "analyzers/logs/wordings.h"

#include <stdlib.h>

void wordings_release(struct wordings *wordings)
{
    for (size_t i = 0; i < wordings->patterns.count; i++)
        pattern_free(wordings->patterns.items[i]);
    free(wordings->patterns.items);
    map_release(&wordings->positions);
}

const struct pattern *wording_find(struct wordings *wordings, const char *source, struct span text)
{
    uint32_t position = map_get(&wordings->positions, (uintptr_t)source);
    if (position == MAP_MISSING) {
        position = (uint32_t)wordings->patterns.count;
        map_put(&wordings->positions, (uintptr_t)source, position);
        *vector_push(&wordings->patterns) = pattern_builtin(source);
    }
    struct pattern *pattern = wordings->patterns.items[position];
    return pattern_find(pattern, text) ? pattern : NULL;
}

double group_number(const struct pattern *match, size_t group)
{
    struct span digits = pattern_group(match, group);
    double value = 0;
    span_take_real(&digits, &value);
    return value;
}

bool has_any_mark(struct span text, const char *const *marks)
{
    while (*marks && !span_contains(text, *marks))
        marks++;
    return *marks != NULL;
}
