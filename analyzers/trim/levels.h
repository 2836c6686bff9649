/* Memory and frequency, which hold until they change; and totals of time, which rise evenly. */
#ifndef PERFGATE_ANALYZERS_TRIM_LEVELS_H
#define PERFGATE_ANALYZERS_TRIM_LEVELS_H

#include "analyzers/trim/edge_state.h"

void levels_follow(struct edges *edges, const struct event *event);
void levels_open(struct edges *edges);
void levels_finish(struct edges *edges);

#endif
