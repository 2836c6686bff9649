/* The events that are made up at the edges of a stretch. See edges.h. */
#ifndef PERFGATE_ANALYZERS_TRIM_EDGE_EVENTS_H
#define PERFGATE_ANALYZERS_TRIM_EDGE_EVENTS_H

#include "analyzers/traces/event.h"
#include "base/memory.h"

enum { MOST_EDGE_EVENTS = 1 << 20 };

/*
 * An origin is a number by which a format finds a slice's or a counter's track again, to write it
 * at an edge. An event with this `cpu` has an origin in `other`. The kernel's events have none.
 */
enum { HAS_ORIGIN = MOST_CPUS };

typedef VECTOR(struct event) event_list;

#endif
