/* Puts the largest first, in the same order on every C library. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_RANKING_H
#define PERFGATE_ANALYZERS_DETECTORS_RANKING_H

#include <stddef.h>

/* Sort by the double at `offset` in each item. Equals keep their order, which qsort's need not. */
void rank_largest_first(void *items, size_t count, size_t size, size_t offset);

#define RANK_BY(vector, type, member) \
    rank_largest_first((vector)->items, (vector)->count, sizeof(type), offsetof(type, member))

#endif
