#include "analyzers/overview/buckets.h"

#include <stdlib.h>

void buckets_add(struct buckets *buckets, const char *name, const struct case_result *judged)
{
    if (!buckets->index)
        buckets->index = json_object();
    const json_t *known = json_object_get(buckets->index, name);
    size_t place = known ? (size_t)json_integer_value(known) : buckets->all.count;
    if (!known) {
        json_object_set_new_nocheck(buckets->index, name, json_integer((json_int_t)place));
        vector_push(&buckets->all)->name = xstrdup(name);
    }
    *vector_push(&buckets->all.items[place].cases) = judged;
}

void buckets_release(struct buckets *buckets)
{
    for (size_t i = 0; i < buckets->all.count; i++) {
        free(buckets->all.items[i].name);
        free(buckets->all.items[i].cases.items);
    }
    free(buckets->all.items);
    json_decref(buckets->index);
    *buckets = (struct buckets){0};
}
