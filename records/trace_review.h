/* What the runner must know of a trace while it can still record again. */
#ifndef PERFGATE_RECORDS_TRACE_REVIEW_H
#define PERFGATE_RECORDS_TRACE_REVIEW_H

#include "base/series.h"

#include <stdbool.h>
#include <stdlib.h>

struct trace_review {
    bool lost_events;
    series inferences_ns;
    double init_ns;
    char *shortfall; /* why the trace does not cover the launch, or NULL */
};

static inline void trace_review_release(struct trace_review *review)
{
    free(review->inferences_ns.items);
    free(review->shortfall);
    *review = (struct trace_review){0};
}

#endif
