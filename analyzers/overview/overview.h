/* What holds across the cases of a result. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_OVERVIEW_H
#define PERFGATE_ANALYZERS_OVERVIEW_OVERVIEW_H

#include "records/result.h"

/* Once it has all its cases: set its counts, verdict, groups and advice, in place of any. */
void overview_finish(struct result *result);

#endif
