/* How an inference's time is shared among its operators, and how that differs between two sides. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H
#define PERFGATE_ANALYZERS_DETECTORS_BREAKDOWN_H

#include "analyzers/timeline/summary.h"
#include "records/operators.h"

/* A delegate's kernel has the name, node and shapes of its operator where that is certain. */
struct breakdown_part {
    char *name, *shapes;
    char *label;           /* or NULL */
    struct optional layer; /* of a language model, if its label ends in one */
    enum operator_kind kind;
    int node;        /* or NO_NODE */
    size_t position; /* among the summary's operators */
    double share;

    /* How sure its time is, all as multiples of that time. */
    double error, rounding; /* within one launch; and from the profiler's whole microseconds */
    size_t launch_count;    /* 0 if there was only one */
    float launches[MOST_PROFILED_LAUNCHES];
};

/* In the order in which they run, or for ONNX in the file's. Empty without evidence. */
struct breakdown {
    VECTOR(struct breakdown_part) parts;
    double outside_share; /* of an inference, in which no operator ran; 0 if unknown */
    int layers;           /* 0 unless its parts have them */
};

/* Either may be NULL. */
struct breakdown breakdown_of(const struct trace_summary *trace, const json_t *graph);
void breakdown_release(struct breakdown *breakdown);

/* Its label without its layer, such as ffn_down. */
struct span breakdown_kind_of(const struct breakdown_part *part);

/* One operator on both sides, or on only one. The parts are borrowed. */
struct operator_match {
    const struct breakdown_part *new, *old;
    double new_ns, old_ns;
    bool reshaped;
    bool is_explained; /* by a cause that is already found */
};

typedef VECTOR(struct operator_match) match_list;

/*
 * Match two breakdowns by structure, and scale each to its side's latency. Free the items. Of two
 * with layers, the last layers are matched, since they differ from the rest.
 */
match_list breakdown_match(const struct breakdown *new, double new_ns, const struct breakdown *old,
                           double old_ns);

/* Append the largest changes in either direction, from the most slowed to the most sped up. */
void operator_changes_keep(const match_list *matches, operator_change_list *kept);

/* What a trace or a graph says of an operator, as records hold it. */
enum operator_kind operator_kind_of(enum slice_role role);
struct optional optional_node(int node);                       /* unset for NO_NODE */
struct operator_source operator_source_of(const json_t *node); /* which may be NULL */

#endif
