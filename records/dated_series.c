#include "records/dated_series.h"

#include <stdlib.h>

bool dated_value_changes_environment(const struct dated_value *value, const char **known)
{
    if (!*value->environment)
        return false;
    bool changes = *known && value->environment != *known;
    *known = value->environment;
    return changes;
}

const char *series_set_keep(struct series_set *set, const char *text)
{
    char *copy = xstrdup(text);
    *vector_push(&set->strings) = copy;
    return copy;
}

void series_set_release(struct series_set *set)
{
    for (size_t i = 0; i < set->series.count; i++)
        free(set->series.items[i].values);
    for (size_t i = 0; i < set->strings.count; i++)
        free(set->strings.items[i]);
    free(set->series.items);
    free(set->strings.items);
    *set = (struct series_set){0};
}
