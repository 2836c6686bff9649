/*
 * What placement_of() builds on. Each source fills an empty finding. `named` is the delegate that
 * was asked for or logged, or "".
 */
#ifndef PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_SOURCES_H
#define PERFGATE_ANALYZERS_DETECTORS_PLACEMENT_SOURCES_H

#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/placement_family.h"

/* What the runtime's log says; see logs/delegation.h. Texts are borrowed, and "" if unstated. */
struct delegate_log {
    const char *delegate, *second_delegate, *coverage, *refusal, *gpu_api;
    struct optional partitions, delegated_nodes, total_nodes;
    double flex_nodes;
    json_t *refused; /* {type: reason}, or NULL */
    struct optional fallback_nodes;
    json_t *fallback_types;  /* {type: count}, or NULL */
    const char *naming_step; /* or NULL */
    bool cpu_is_usual;
};

struct delegate_log placement_read_log(const struct evidence *evidence);

/* For a log that delegation_shows_placement(). */
void placement_from_log(const struct delegate_log *log, struct fallback_finding *placement);

/* Add what only a log knows, to a placement from any source. */
void placement_add_log(const struct delegate_log *log, struct fallback_finding *placement);

/* The evidence must have a trace with operators. */
void placement_from_trace(const struct evidence *evidence, const struct delegate_log *log,
                          const char *named, struct fallback_finding *placement);

/* For a trace of ggml's nodes. Whole and on the heap, or NULL if it does not name their backends.
 */
struct fallback_finding *placement_from_backends(const struct evidence *evidence);

void placement_from_graph(const json_t *graph, const char *named,
                          struct fallback_finding *placement);

/* Give an operator what the graph knows of its node. */
void placement_copy_node(struct fallback_operator *entry, const json_t *node);

#endif
