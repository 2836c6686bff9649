/*
 * Which nodes of a classic TFLite interpreter a delegate has taken. The C API does not tell, but it
 * shows each graph to every delegate. So a witness, which takes nothing, goes before the real one.
 */
#ifndef PERFGATE_RUNNER_PROBE_TFLITE_PLAN_H
#define PERFGATE_RUNNER_PROBE_TFLITE_PLAN_H

#include "base/memory.h"
#include "runner/probe/tflite_api.h"

struct tflite_place {
    int subgraph, node;
};

struct tflite_plan {
    struct tflite_delegate witness;
    struct tflite_context functions;        /* which a graph takes back once a delegate is done */
    VECTOR(struct tflite_context *) graphs; /* empty unless the interpreter could be built */
    VECTOR(struct tflite_hidden {
        struct tflite_place place;
        int32_t code;
    }) hidden;
};

struct tflite_coverage {
    int nodes, delegated_nodes, partitions;
};

/* Start anew, and give the delegate to add first. The plan must not move. */
struct tflite_delegate *tflite_plan_witness(struct tflite_plan *plan);

/* What runs that node: NULL for one of TFLite's own kernels. */
const struct tflite_delegate *tflite_plan_delegate_at(const struct tflite_plan *plan,
                                                      struct tflite_place place);

/* Of one subgraph, or with -1 of all. A NULL `delegate` stands for any XNNPACK. */
struct tflite_coverage tflite_plan_coverage(const struct tflite_plan *plan, int subgraph,
                                            const struct tflite_delegate *delegate);

/* Make the profiler report each partition as a node, and not only the kernels inside it. */
void tflite_plan_show_partitions(const struct tflite_plan *plan);

/*
 * Most builds give XNNPACK what is left when they first allocate tensors, and the C API has no
 * switch for that. So reserve those nodes for TFLite's own kernels, and call tflite_plan_disguise()
 * before and after each such step: it swaps their types with one that no delegate takes.
 */
void tflite_plan_reserve_rest(struct tflite_plan *plan);
void tflite_plan_disguise(struct tflite_plan *plan);

#endif
