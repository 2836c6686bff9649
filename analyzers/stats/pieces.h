/* Explains a series by the fewest level or sloping pieces that its noise allows. */
#ifndef PERFGATE_ANALYZERS_STATS_PIECES_H
#define PERFGATE_ANALYZERS_STATS_PIECES_H

#include "analyzers/stats/lines.h"
#include "analyzers/stats/noise.h"
#include "base/memory.h"

#include <stdbool.h>

enum { SHORTEST_PIECE = 3 };

struct piece {
    size_t first, end;
    double first_level, last_level; /* equal unless it slopes */
    /* It starts with a jump, and not with a bend or a ripple in a slope. */
    bool jumps;
    /* The values at which it may really start, with about 95% confidence. */
    size_t earliest, latest;
};

typedef VECTOR(struct piece) piece_list;

/* Fill the list with pieces that cover one or more values, rid of outliers. Near n log n. */
void pieces_fit(piece_list *pieces, const double *values, size_t count, const double *deviations);

#endif
