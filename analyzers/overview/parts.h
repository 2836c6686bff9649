/* The parts of an overview. Each fills its own list in the result, which must be empty. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_PARTS_H
#define PERFGATE_ANALYZERS_OVERVIEW_PARTS_H

#include "records/result.h"

/* groups.c: the largest comes first, and no case is in two. */
void groups_add(struct result *result);

/* advice.c: one for each sweep on each device, and each metric that leads there. */
void advice_add(struct result *result);

/* trades.c: speed against answers, for each sweep that offers a choice. */
void trades_add(struct result *result);

#endif
