/* What a case is compared with: the other side, its entry in the baseline, or nothing, and why. */
#ifndef PERFGATE_ANALYZERS_GATE_REFERENCE_H
#define PERFGATE_ANALYZERS_GATE_REFERENCE_H

#include "analyzers/gate/verdict.h"

enum reference_kind {
    REFERENCE_NONE,    /* no comparison was asked for */
    REFERENCE_NEW,     /* one was, but the case is new, so none is owed */
    REFERENCE_MISSING, /* one is owed, and cannot be made */
    REFERENCE_FOUND,
};

struct reference {
    enum reference_kind kind;
    const json_t *stored; /* the baseline's entry, where there is no other side */
    char *differs;        /* how the old environment differs, or NULL */
    char *why, *next;     /* unless it was found; `next` may be NULL */
};

struct reference reference_find(const json_t *result_case, const struct case_to_judge *input);
void reference_release(struct reference *reference);

/* The id of every case of a run's config, also those of other shards. The caller releases it. */
json_t *reference_config_ids(const json_t *manifest);

/*
 * Give the result `unused_baseline_cases`, if the baseline holds any that the config lacks. With no
 * manifest, the result's own cases stand for the config. The baseline may be NULL.
 */
void reference_name_unused(json_t *result, const json_t *baseline, const json_t *manifest);

#endif
