/* The events of an edge, as the kernel would have printed them. */
#ifndef PERFGATE_ANALYZERS_TRIM_LINE_EDGES_H
#define PERFGATE_ANALYZERS_TRIM_LINE_EDGES_H

#include "analyzers/trim/edges.h"
#include "base/buffer.h"

/* Appends any number of lines, each with a newline. */
void lines_restate(const struct edges *edges, const struct names *names, const struct event *event,
                   struct buffer *out);

#endif
