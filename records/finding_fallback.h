/* Where each operator ran: the evidence of delegate_fallback. Any text may be NULL. */
#ifndef PERFGATE_RECORDS_FINDING_FALLBACK_H
#define PERFGATE_RECORDS_FINDING_FALLBACK_H

#include "records/operators.h"

enum fallback_cause {
    FALLBACK_REFUSED,
    FALLBACK_STRANDED, /* the delegate would take it, but it lies behind one that was refused */
};

/* As in files. Ends with NULL. */
extern const char *const fallback_cause_names[];

/* An operator that runs off the delegate. */
struct fallback_operator {
    struct as_stored stored;
    char *name, *label;
    struct optional node, subgraph;
    double count; /* 0 for a single node; more where a profile gives only a type's total */
    struct optional time_ns, time_share; /* of one inference */
    double inner_ns; /* of the operators inside it, which `time_ns` leaves out */
    double cycles;
    enum fallback_cause cause;
    bool splits_region; /* it lies between two partitions */
    char *reason;       /* the delegate's own */
    char *ran_on;       /* "cpu", or a second delegate */

    /* From the model's graph. */
    char *inputs, *outputs; /* shapes */
    char *output;           /* the first one's name */
    struct optional elements;
    struct operator_source origin;
};

typedef VECTOR(struct fallback_operator) fallback_operator_list;

enum refusal_kind {
    REFUSAL_UNSTATED,
    REFUSAL_OPERATOR, /* the delegate has no such operator */
    REFUSAL_TENSORS,  /* for their types or shapes */
    REFUSAL_OTHER,
};

/* A type of operator that a delegate's log says it will not take. */
struct refusal {
    struct as_stored stored;
    char *name, *reason;
    enum refusal_kind kind;
};

/* The quantize and dequantize operators among those off the delegate. */
struct conversions {
    struct as_stored stored;
    double count;
    struct optional elements;
    double share, delegate_share; /* of an inference: theirs, and the delegate's calls' */
};

struct fallback_finding {
    struct as_stored stored;
    char *delegate; /* the one asked for, or else the one seen; "none" for neither */
    char *requested_delegate;
    char *observed_delegate; /* "none" for the CPU alone, "unknown" if nothing names it */
    enum tristate delegate_ran;
    struct optional partitions;
    double delegate_kernels;

    fallback_operator_list operators; /* slowest first */
    bool operators_incomplete;        /* a log named only some types, and no node */
    struct optional operator_count, time_ns, cycles, time_share; /* of them all */
    json_t *between_regions;         /* {type: count} of those that split a region, or NULL */
    struct conversions *conversions; /* or NULL */

    /* No delegate was asked for, so the operators are listed here and none has fallen back. */
    bool is_plain_cpu;
    fallback_operator_list cpu_operators;
    bool cpu_is_usual; /* the runtime takes no delegate unless it is asked to */

    bool compiled;          /* the export settled where each operator runs */
    enum tristate is_float; /* and it quantized nothing */
    bool from_graph;        /* nothing ran: the order is the model's, splitters of regions first */
    struct optional estimated_cycles;

    /* From the runtime's log; see analyzers/logs/delegation.h. */
    VECTOR(struct refusal) refusals;
    char *refusal, *coverage, *gpu_api, *naming_step;
    struct optional delegated_nodes, total_nodes;
};

extern const struct record_type fallback_operator_record, refusal_record, conversions_record,
    fallback_finding_record;

/* The first of that type, or NULL. */
const struct fallback_operator *fallback_operator_named(const struct fallback_finding *finding,
                                                        const char *name);
const struct refusal *fallback_refusal_of(const struct fallback_finding *finding, const char *name);

/* How many nodes it stands for. */
double fallback_operator_nodes(const struct fallback_operator *entry);

#endif
