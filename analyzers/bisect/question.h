/* What a bisection asks of two versions, and when the pairs so far are enough to answer it. */
#ifndef PERFGATE_ANALYZERS_BISECT_QUESTION_H
#define PERFGATE_ANALYZERS_BISECT_QUESTION_H

#include "base/series.h"

#include <stdbool.h>

/* The logarithm of the new cost over the old, so that changes add up. An end may be infinite. */
struct estimate {
    double size, low, high;
};

/* Versions count from the good one, 0. */
struct question {
    size_t old, new;
    /* A confirmation is a gate with this limit. A step only steers the search, and has 0. */
    double limit;
    double marks[2]; /* a step asks on which side of each the change lies */
    size_t least_pairs;
};

/* With a 95% interval from Student's t, which a few pairs give, but with no promise. */
struct estimate step_estimate(const series *log_ratios);

/* A change that sits on a mark is never settled, and either answer will then do. */
static inline size_t step_most_pairs(const struct question *question)
{
    return 4 * question->least_pairs;
}

bool step_is_answered(const struct question *question, const series *log_ratios);

static inline bool estimate_holds(struct estimate estimate, double size)
{
    return estimate.low <= size && size <= estimate.high;
}

#endif
