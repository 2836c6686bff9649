/* Threads' names and processes, which a trace may state only once and long before. */
#ifndef PERFGATE_ANALYZERS_TRIM_IDENTITIES_H
#define PERFGATE_ANALYZERS_TRIM_IDENTITIES_H

#include "analyzers/trim/edge_state.h"

void identities_learn(struct edges *edges, const struct event *event);

/* Put the threads and processes that appear in the excerpt at the start of edge 0. */
void identities_restate(struct edges *edges);

#endif
