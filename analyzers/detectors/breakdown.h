/* How an inference's time is shared among its operators, and how that differs between two sides. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H
#define PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H

#include "analyzers/timeline/summary.h"
#include "records/operators.h"

/* A delegate's kernel has the name, node and shapes of its operator where that is certain. */
struct breakdown_part {
    char *name, *shapes;
    enum operator_kind kind;
    int node; /* or NO_NODE */
    double share;
};

/* In the order in which they run. Empty without evidence. */
struct breakdown {
    VECTOR(struct breakdown_part) parts;
};

/* Either may be NULL. */
struct breakdown breakdown_of(const struct trace_summary *trace, const json_t *graph);
void breakdown_release(struct breakdown *breakdown);

/* Match two breakdowns by structure, and scale each to its side's latency. */
operator_change_list breakdown_changes(const struct breakdown *new, double new_ns,
                                       const struct breakdown *old, double old_ns);

/* What a trace or a graph says of an operator, as records hold it. */
enum operator_kind operator_kind_of(enum slice_role role);
struct optional optional_node(int node);                       /* unset for NO_NODE */
struct operator_source operator_source_of(const json_t *node); /* which may be NULL */

#endif
