/* What a side's facts, and so a baseline, keep of where its operators ran. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_FALLBACK_FACTS_H
#define PERFGATE_ANALYZERS_DETECTORS_FALLBACK_FACTS_H

#include "records/finding_fallback.h"

/* Borrowed from the facts. Texts are "" if unknown. */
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

#endif
