/* Slices that cross an edge. They are cut there, and none may then pass for a measurement. */
#ifndef PERFGATE_ANALYZERS_TRIM_OPEN_SLICES_H
#define PERFGATE_ANALYZERS_TRIM_OPEN_SLICES_H

#include "analyzers/trim/edge_state.h"

void open_slices_follow(struct edges *edges, const struct event *event);
void open_slices_open(struct edges *edges);
void open_slices_close(struct edges *edges);

#endif
