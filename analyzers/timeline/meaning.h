/* What a slice stands for, told from its name. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_MEANING_H
#define PERFGATE_ANALYZERS_TIMELINE_MEANING_H

#include "base/pattern.h"

enum slice_role {
    ROLE_NONE,
    ROLE_INFERENCE,
    ROLE_SUBMISSION, /* starts an inference that outlasts it */
    ROLE_COLLECTION, /* waits for that inference, which ends with it */
    ROLE_OPERATOR,   /* on the CPU */
    ROLE_PARTITION,  /* one call of a delegate */
    ROLE_KERNEL,     /* inside a delegate */
    ROLE_INITIALISATION,
    ROLE_DELEGATION, /* initialisation that applies a delegate */
    ROLE_ALLOCATION,
};

/* What results call an operator, a kernel or a partition. */
static inline const char *role_name(enum slice_role role)
{
    return role == ROLE_OPERATOR ? "operator" : role == ROLE_KERNEL ? "kernel" : "partition";
}

enum { NO_NODE = -1 };

struct meaning {
    enum slice_role role;
    struct span label; /* the operator, kernel or delegate; borrowed from the name */
    int32_t node, subgraph;
    struct span own_name, backend; /* of one of ggml's nodes; see formats/ggml_nodes.h */
    bool from_tflite, from_ggml;
    /* TFLite's Invoke holds a slice for every operator on the CPU, so its gaps are delegated. */
    bool is_invoke;
};

/* The user's own names for things. Any may be NULL. A first group, if any, is the label. */
struct slice_patterns {
    struct pattern *inferences, *operators, *delegates;
};

struct meaning meaning_of(const char *name, const struct slice_patterns *patterns);

/* What TFLite means by a tag, such as CONV_2D or Invoke. Takes "Delegate/" off a kernel's. */
enum slice_role tflite_role(struct span *tag);

/* "xnnpack", "gpu", "nnapi" and so on, for a delegate's name in a trace or a log; else "". */
const char *delegate_family(struct span name);

#endif
