/* Sums up a run's failures and errors by what they share: a device, a model or a cause. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_GROUPS_H
#define PERFGATE_ANALYZERS_OVERVIEW_GROUPS_H

#include "records/result.h"

/* For a result that has none yet. The largest comes first, and no case is in two. */
void groups_add(struct result *result);

#endif
