#include "runner/config/gate_table.h"

#include "records/metric.h"
#include "runner/config/options.h"

#include <stdlib.h>
#include <string.h>

struct metric_keys {
    struct option fields[4];
    VECTOR(const char *) percentiles;
    struct formatted default_limit;
};

/* clang-format off */
const struct option declared_gate = {
    .key = "NAME", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
    .help = "A metric of your own, which a benchmark declares under metrics.",
    .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE, .fallback = "3%",
         .help = "Fail when perfgate is sure that the metric got worse than the old version's by more than this."},
        {.key = "budget", .type = OPTION_AMOUNT,
         .help = "Fail when the median is above this; or below it, where higher is better."}),
};
/* clang-format on */

static struct option limit_key(const struct metric *metric, const char *default_limit)
{
    static const char *const helps[][2] = {
        {"Fail when perfgate is sure that it rose by more than this over the old version's.",
         "Fail when perfgate is sure that it fell by more than this below the old version's."},
        {"Fail when it grows by more than this.", "Fail when it falls by more than this."}};
    return (struct option){.key = "max_regression",
                           .type = OPTION_SHARE,
                           .fallback = metric->default_limit > 0 ? default_limit : NULL,
                           .help = helps[metric->sampled == EXACT][metric->better]};
}

static struct option budget_key(const struct metric *metric)
{
    static const enum option_type types[] = {[UNIT_DURATION] = OPTION_DURATION,
                                             [UNIT_SIZE] = OPTION_SIZE,
                                             [UNIT_COUNT] = OPTION_INTEGER,
                                             [UNIT_OTHER] = OPTION_NUMBER};
    static const char *const helps[][2] = {
        {"Fail when the median is above this.", "Fail when the median is below this."},
        {"Fail when it is above this.", "Fail when it is below this."}};
    return (struct option){.key = "budget",
                           .type =
                               metric == &energy_metric ? OPTION_AMOUNT : types[metric->unit_kind],
                           .most = 1e15,
                           .help = helps[metric->sampled == EXACT][metric->better]};
}

static struct option percentile_key(const struct metric *metric, struct metric_keys *keys)
{
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        if (strcmp((*row)->name, metric->name) == 0)
            *vector_push(&keys->percentiles) = (*row)->percentile;
    }
    *vector_push(&keys->percentiles) = NULL;
    return (struct option){.key = "percentile",
                           .type = OPTION_CHOICE,
                           .choices = keys->percentiles.items,
                           .fallback = metric->percentile,
                           .help = "Which of each launch's inferences stands for its tail."};
}

static struct option gate_of(const struct metric *metric, struct metric_keys *keys)
{
    struct option *field = keys->fields;
    keys->default_limit = format_share(metric->default_limit);
    if (metric->percentile)
        *field++ = percentile_key(metric, keys);
    *field++ = limit_key(metric, keys->default_limit.text);
    *field = budget_key(metric);
    return gate_option(metric->name, metric->help, keys->fields);
}

static size_t count_builtin_metrics(void)
{
    size_t count = 0;
    while (builtin_metrics[count])
        count++;
    return count;
}

static void name_and_end(struct gate_table *table)
{
    for (size_t i = table->names.count; i < table->gates.count; i++)
        *vector_push(&table->names) = table->gates.items[i].key;
    *vector_push(&table->gates) = (struct option){0};
    *vector_push(&table->names) = NULL;
    table->gates.count--;
    table->names.count--;
}

void gate_table_init(struct gate_table *table, gate_lister *list_others)
{
    *table =
        (struct gate_table){.metrics = xcalloc(count_builtin_metrics(), sizeof *table->metrics)};
    for (size_t i = 0; builtin_metrics[i]; i++) {
        const struct metric *metric = builtin_metrics[i];
        if (metric->gating != NEVER_GATED && metric == metric_named(metric->name, NULL))
            *vector_push(&table->gates) = gate_of(metric, &table->metrics[i]);
    }
    if (list_others)
        list_others(&table->gates);
    table->fixed_count = table->gates.count;
    name_and_end(table);
}

void gate_table_release(struct gate_table *table)
{
    for (size_t i = 0; table->metrics && builtin_metrics[i]; i++)
        free(table->metrics[i].percentiles.items);
    free(table->metrics);
    free(table->gates.items);
    free(table->names.items);
    *table = (struct gate_table){0};
}

void gate_table_declare(struct gate_table *table, const char *name)
{
    const struct option *known = option_find(table->gates.items, name);
    const struct metric *builtin = metric_named(name, NULL);
    if (known && builtin && metric_yields_its_name(builtin))
        table->gates.items[known - table->gates.items] =
            gate_option(builtin->name, declared_gate.help, declared_gate.fields);
    if (known)
        return;
    *vector_push(&table->gates) = gate_option(name, declared_gate.help, declared_gate.fields);
    name_and_end(table);
}

bool gate_table_is_declared(const struct option *gate)
{
    return gate->fields == declared_gate.fields;
}

struct option gate_table_complete(const struct gate_table *table, const struct option *option)
{
    struct option whole = *option;
    whole.fields = option_fields(option);
    if ((option->flags & OPTION_OF_GATES) && option->type == OPTION_CHOICE)
        whole.choices = table->names.items;
    else if (option->flags & OPTION_OF_GATES)
        whole.fields = table->gates.items;
    return whole;
}
