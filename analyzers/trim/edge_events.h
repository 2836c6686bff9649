/* The events that are made up at the edges of a stretch. See edges.h. */
#ifndef PERFGATE_ANALYZERS_TRIM_EDGE_EVENTS_H
#define PERFGATE_ANALYZERS_TRIM_EDGE_EVENTS_H

#include "analyzers/traces/event.h"
#include "base/memory.h"

enum { MOST_EDGE_EVENTS = 1 << 20 };

/*
 * A slice or counter that is not the kernel's has this `cpu` when its `other` is an origin: a
 * number by which its format can name its track again.
 */
enum { HAS_ORIGIN = MOST_CPUS };

typedef VECTOR(struct event) event_list;

#endif
