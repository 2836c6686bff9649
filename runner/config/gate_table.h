/* The keys under `gates`: one for each built-in metric, each detector and each declared metric. */
#ifndef PERFGATE_RUNNER_CONFIG_GATE_TABLE_H
#define PERFGATE_RUNNER_CONFIG_GATE_TABLE_H

#include "formats/option.h"

#include <stdbool.h>

/* Each list is followed by its end mark. {0} may be released. */
struct gate_table {
    option_list gates;
    VECTOR(const char *) names;
    size_t fixed_count;          /* the gates before those of declared metrics */
    struct metric_keys *metrics; /* what the gates of the built-in metrics point to */
};

/* The gate of any declared metric, under the key NAME. */
extern const struct option declared_gate;

void gate_table_init(struct gate_table *table, gate_lister *list_others);
void gate_table_release(struct gate_table *table);

/* Add a declared metric's gate, unless one has that name. It displaces that of a metric of tokens.
 * The name is borrowed. */
void gate_table_declare(struct gate_table *table, const char *name);

/* Whether a gate of the table is there for a declared metric. */
bool gate_table_is_declared(const struct option *gate);

/* A copy, which has its fields or its choices also where a registry gives them. */
struct option gate_table_complete(const struct gate_table *table, const struct option *option);

#endif
