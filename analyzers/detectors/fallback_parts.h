/* The parts of the check on operators that fall back from a delegate. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_FALLBACK_PARTS_H
#define PERFGATE_ANALYZERS_DETECTORS_FALLBACK_PARTS_H

#include "analyzers/detectors/detector.h"

/* What a side's facts, and so a baseline, keep of it. Borrowed. Texts are "" if unknown. */
struct fallback_facts {
    json_t *by_type; /* {type: count} off the delegate, the slowest operator's first; or NULL */
    struct optional count; /* of them all, where `by_type` cannot tell */
    struct optional partitions;
    const char *delegate, *gpu_api;
};

void fallback_facts_store(const struct fallback_finding *finding, json_t *facts);

/* The facts may be NULL. */
struct fallback_facts fallback_facts_of(const json_t *facts);

/* How many ran off the delegate; unset if the facts do not say. */
struct optional fallback_facts_total(const struct fallback_facts *facts);

/* Whether no delegate ran on either side, so that nothing can have left one. */
bool fallback_facts_lack_delegate(const struct fallback_finding *new,
                                  const struct fallback_facts *old);

/* How many of that type, whatever its namespace. */
double fallback_facts_count_of(const struct fallback_facts *facts, const char *type);

/* fallback_gate.c: set the status and the next step, and add to the message why. */
void fallback_apply_gate(struct judgement *judgement);

/* The operators are ggml's, whose backends stand in the place of delegates. */
bool fallback_has_backends(const struct judgement *judgement);

/* fallback_words.c: the message and the reasons, for a delegate that ran only a part of the model.
 */
void fallback_describe(struct judgement *judgement);

/* A reason for each of the slowest few operators, and for each other type that was refused. */
void fallback_list_operators(struct judgement *judgement);

/* A reason that sets the delegate observed beside the one asked for, unless they are the same. */
void fallback_compare_backends(struct judgement *judgement);

#endif
