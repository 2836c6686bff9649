/* Operators as a result lists them: the slowest of a side, and what changed between two sides. */
#ifndef PERFGATE_RECORDS_OPERATORS_H
#define PERFGATE_RECORDS_OPERATORS_H

#include "records/record.h"

enum operator_kind {
    KIND_OPERATOR,  /* on the CPU */
    KIND_KERNEL,    /* inside a delegate */
    KIND_PARTITION, /* a delegate's, whose kernels are unknown */
};

/* Ends with NULL. */
extern const char *const operator_kind_names[];

/* Where an operator stands in the model's source code, if an ETRecord says. */
struct operator_source {
    struct as_stored stored;
    char *module, *module_class, *source, *source_text;
};

struct slow_operator {
    struct as_stored stored;
    char *name, *label;
    enum operator_kind kind;
    struct optional node;
    struct optional time_ns, time_share; /* of one inference */
    double cycles;
    struct operator_source origin;
};

enum operator_state { OPERATOR_SAME, OPERATOR_ADDED, OPERATOR_REMOVED, OPERATOR_LEFT_DELEGATE };

/* Times are scaled to each side's untraced latency. */
struct operator_change {
    struct as_stored stored;
    char *name, *label;
    enum operator_kind kind;
    enum operator_state state;
    struct optional node, old_node;
    double new_ns, old_ns, change_ns;
    double noise_ns; /* the standard error of the change */
    bool reshaped;
};

enum cause_kind {
    CAUSE_UNEXPLAINED,
    CAUSE_DELEGATE_FALLBACK,
    CAUSE_DELEGATE_CHANGED,
    CAUSE_OPERATORS_ADDED,
    CAUSE_OPERATORS_REMOVED,
    CAUSE_OPERATOR_SLOWER,
    CAUSE_CPU_WAIT,
    CAUSE_FEWER_THREADS,
    CAUSE_SLOW_CORES,
    CAUSE_ALLOCATION,
    CAUSE_OPERATOR_FASTER,
    CAUSE_LAYERS,
    CAUSE_QUANTISATION,
    CAUSE_INSTRUCTION_SETS,
};

/* A part of a change in time. One that saves time is negative, whatever its kind. */
struct cause {
    struct as_stored stored;
    enum cause_kind kind;
    char *message;
    char *name, *label; /* an operator's type and its own name, or NULL */
    struct optional node;
    double change_ns;
};

typedef VECTOR(struct slow_operator) slow_operator_list;
typedef VECTOR(struct operator_change) operator_change_list;
typedef VECTOR(struct cause) cause_list;

extern const struct record_type operator_source_record, slow_operator_record,
    operator_change_record, cause_record;

/* Append "Conv /dec/conv_pre/Conv (node 12)", as far as those are known. The label may be NULL. */
void operator_add_title(struct buffer *out, const char *name, const char *label,
                        struct optional node);

/* For a `struct optional` that is stored as null where it is not set. */
extern const struct field_codec nullable_codec;

#endif
