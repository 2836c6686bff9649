/* Where two sides' values first part, on the way from a model's inputs to its outputs. */
#ifndef PERFGATE_RECORDS_DIVERGENCE_H
#define PERFGATE_RECORDS_DIVERGENCE_H

#include "records/record.h"

/*
 * Empty if nobody looked. A difference is the length of that between two tensors, as a share of the
 * longer one's: 0 for the same values, and 1.4 for unrelated ones. It is right to about a
 * twentieth.
 */
struct divergence {
    struct as_stored stored;
    char *node, *type;          /* NULL if none is named */
    bool is_rebuilt;            /* one side does that node's work with several nodes */
    struct optional difference; /* in its output; unset if only one side's is finite */
    double difference_before;   /* the largest in what it reads */
    char *unknown_because;      /* or NULL */
};

extern const struct record_type divergence_record;

/* Append one sentence, or nothing if it is empty. */
void divergence_add_text(struct buffer *out, const struct divergence *divergence);

#endif
