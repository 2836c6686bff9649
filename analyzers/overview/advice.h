/* What a sweep of threads and delegates recommends. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_ADVICE_H
#define PERFGATE_ANALYZERS_OVERVIEW_ADVICE_H

#include "records/result.h"

/* One for each sweep on each device, and each metric that leads there. */
void advice_add(struct result *result);

#endif
