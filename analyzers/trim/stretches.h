/* The stretches of time that an excerpt keeps. */
#ifndef PERFGATE_ANALYZERS_TRIM_STRETCHES_H
#define PERFGATE_ANALYZERS_TRIM_STRETCHES_H

#include "base/clock.h"
#include "base/memory.h"

#include <stdbool.h>

/* Scheduling is followed for this long before a stretch, to know who is waiting as it starts. */
#define LEAD_IN_NS (2 * NS_PER_S)

/* Both ends are part of it. */
struct stretch {
    int64_t start_ns, end_ns;
};

typedef VECTOR(struct stretch) stretch_list;

/* Sort, and join those that overlap or nearly touch. All else here needs that done. */
void stretches_tidy(stretch_list *stretches);

/* The position of the first that ends at or after the time; the count if none does. */
size_t stretches_next(const stretch_list *stretches, int64_t time_ns);

/* Whether one of them holds all of `part`. */
bool stretches_hold(const stretch_list *stretches, struct stretch part);

#endif
