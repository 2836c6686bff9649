/* What a detector found. In a file it is a check's `evidence`, with all parts in one object. */
#ifndef PERFGATE_RECORDS_FINDING_H
#define PERFGATE_RECORDS_FINDING_H

#include "records/comparison.h"
#include "records/finding_fallback.h"
#include "records/findings.h"

/* Each part may be NULL, and {0} is no evidence at all. */
struct finding {
    struct comparison *comparison;

    /* At most one of these, as the check's name says. */
    struct fallback_finding *fallback;
    struct thread_finding *threads;
    struct allocation_finding *allocation;
    struct partitions_finding *partitions;
    struct outputs_finding *outputs;

    json_t *own; /* keys that none of those has */
};

bool finding_is_empty(const struct finding *finding);

/* Create the part if it is not there yet. */
struct comparison *finding_comparison(struct finding *finding);
json_t *finding_own(struct finding *finding);

/* `check` is the name of the check that it belongs to. */
bool finding_take(struct finding *finding, const char *check, json_t *object, struct error *error);
json_t *finding_to_json(const struct finding *finding);
struct finding finding_copy(const struct finding *finding, const char *check);
void finding_release(struct finding *finding);

#endif
