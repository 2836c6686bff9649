/* benchmark_model's operator profile: its rows, and the tables of text or CSV that hold them. */
#ifndef PERFGATE_ANALYZERS_PROFILES_BENCHMARK_OPERATORS_H
#define PERFGATE_ANALYZERS_PROFILES_BENCHMARK_OPERATORS_H

#include "analyzers/profiles/profile.h"

struct operator_row {
    struct span type;
    struct span name; /* "[outputs]:NODE" or "Delegate/KERNEL:N"; empty in a total for a type */
    int subgraph;
    double time_ns, calls; /* in one inference */
    double nodes;          /* in a total for a type */
};

void benchmark_add_row(struct recording *run, struct operator_row row);

/* Old versions name no nodes, but with no delegate, the order of the rows is that of the nodes. */
void benchmark_number_nodes(struct operator_summary *operators);

/*
 * For a run in which a maker's delegate took some nodes. If no row is known as a delegate's, the
 * last node is its own, since a delegate's nodes are added after the model's.
 */
void benchmark_find_partitions(struct operator_summary *operators);

/* The row of a WHILE or an IF includes its body, whose operators have rows of their own. */
void benchmark_subtract_bodies(struct operator_summary *operators);

/* {0} stands before the first table. */
struct operator_tables {
    enum { NO_TABLE, BY_NODE, BY_TYPE } kind;
    bool has_start_column;
    char separator;       /* of a table in CSV; else 0 */
    bool has_bare_commas; /* between its cells, where the tool itself puts a space after each */
    /* Of its header's cells, those that someone added: a bit for each, and a count of the last. */
    size_t width, added_at_end;
    uint64_t added_columns;
    int subgraph;
    bool in_initialisation, in_delegate, in_repeated_rows, has_rows_by_node, follows_header;
    bool awaits_rows; /* the shares of the rows so far do not add up to the whole */
};

/* Any line may be offered. Fails on a table whose numbers could be read only in part. */
bool benchmark_read_table_line(struct operator_tables *tables, struct span line,
                               struct recording *run, struct error *error);

/* Whether a "Timings" line here is about whole inferences. */
bool benchmark_tables_time_inferences(const struct operator_tables *tables);

#endif
