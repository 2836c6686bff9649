#include "analyzers/join/strategies.h"

bool name_has_any_word(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words != NULL;
}

double count_names_with_any_word(json_t *operators, const char *const *words)
{
    double total = 0;
    const char *name;
    json_t *count;
    json_object_foreach (operators, name, count)
        total += name_has_any_word(name, words) ? json_number_value(count) : 0;
    return total;
}
