/* Speed against answers, for the cases of a sweep whose outputs were compared with the same. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_TRADES_H
#define PERFGATE_ANALYZERS_OVERVIEW_TRADES_H

#include "records/result.h"

/* Fill the result's `trades`. */
void trades_add(struct result *result);

#endif
