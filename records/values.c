#include "records/values.h"

#include <stdlib.h>

static struct metric_values *find(const value_table *table, const struct metric *metric)
{
    for (size_t i = 0; i < table->count; i++) {
        if (strcmp(table->items[i].key, metric->key) == 0)
            return &table->items[i];
    }
    return NULL;
}

const series *values_of(const value_table *table, const struct metric *metric)
{
    static const series none;
    const struct metric_values *found = find(table, metric);
    return found ? &found->values : &none;
}

double values_first(const value_table *table, const struct metric *metric)
{
    const series *values = values_of(table, metric);
    return values->count > 0 ? values->items[0] : 0;
}

static struct metric_values *find_or_add(value_table *table, const struct metric *metric,
                                         bool is_list)
{
    struct metric_values *found = find(table, metric);
    if (!found)
        *(found = vector_push(table)) = (struct metric_values){xstrdup(metric->key), {0}, is_list};
    return found;
}

series *values_for(value_table *table, const struct metric *metric)
{
    return &find_or_add(table, metric, true)->values;
}

void values_set(value_table *table, const struct metric *metric, double value)
{
    if (!(value > 0))
        return;
    series *values = &find_or_add(table, metric, false)->values;
    values->count = 0;
    *vector_push(values) = metric_round(metric, value);
}

void values_release(value_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        free(table->items[i].key);
        free(table->items[i].values.items);
    }
    free(table->items);
    *table = (value_table){0};
}

static bool take(const struct field *latency, json_t *object, void *member, struct error *error)
{
    value_table *table = member;
    for (void *first; (first = json_object_iter(object));) {
        char *key = xstrdup(json_object_iter_key(first));
        struct metric_values *entry = vector_push(table);
        entry->key = xstrdup(strcmp(key, latency->key) == 0 ? latency_metric.key : key);
        entry->is_list = json_is_array(json_object_iter_value(first));
        bool taken = entry->is_list ? field_take(&(struct field){.key = key, .kind = FIELD_SERIES},
                                                 object, &entry->values, error)
                                    : field_take(&(struct field){.key = key, .kind = FIELD_NUMBER},
                                                 object, vector_push(&entry->values), error);
        free(key);
        if (!taken)
            return false;
    }
    return true;
}

static void add(const struct field *latency, const void *member, json_t *object)
{
    const value_table *table = member;
    for (size_t i = 0; i < table->count; i++) {
        const struct metric_values *entry = &table->items[i];
        const struct field field = {
            .key = strcmp(entry->key, latency_metric.key) == 0 ? latency->key : entry->key,
            .kind = entry->is_list ? FIELD_SERIES : FIELD_NUMBER,
            .presence = ALWAYS};
        field_add(&field, entry->is_list ? (const void *)&entry->values : entry->values.items,
                  object);
    }
}

static void release(const struct field *field, void *member)
{
    (void)field;
    values_release(member);
}

const struct field_codec values_codec = {take, add, release};
