/*
 * Makes an excerpt stand alone. An edge is the start or the end of a kept stretch. Dropped events
 * set state that a viewer needs, so this tracks all events in order and makes up new ones at each
 * edge. At a start, they put threads on their CPUs or in the run queue, begin the slices that are
 * open, and set the counters. At an end, they close the slices and leave every CPU idle.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_EDGES_H
#define PERFGATE_ANALYZERS_TRIM_EDGES_H

#include "analyzers/timeline/meaning.h"
#include "analyzers/traces/names.h"
#include "analyzers/trim/edge_events.h"
#include "analyzers/trim/stretches.h"
#include "base/map.h"

struct edges;

/* What an excerpt is to hold. */
struct trim_options {
    const stretch_list *stretches;
    const struct slice_patterns *patterns;
    uint32_t pid;                 /* whose inferences they are; 0 if no process was chosen */
    struct map *cut_transactions; /* see binder.h; each pass adds to it */
};

/* Borrows both. */
struct edges *edges_new(const struct trim_options *trim_options, const struct names *names);
void edges_free(struct edges *edges);

/* An event_consumer. Give it a whole slice (EVENT_SLICE) only if that crosses an edge. */
void edges_consume(void *context, const struct event *events, size_t count);

/*
 * Name a thread unless it has a name. Names come with switches, most of which are skipped. Call
 * before edges_finish().
 */
void edges_suggest_name(struct edges *edges, uint32_t tid, uint32_t name);

/* Once the last event has been given. */
void edges_end_pass(struct edges *edges);

/* False if the edges need more than MOST_EDGE_EVENTS. */
bool edges_finish(struct edges *edges);

/*
 * Edge 2n opens stretch n, a nanosecond before it, and edge 2n + 1 closes it, one after. Edge 0
 * starts with an EVENT_THREAD for each thread in the excerpt, and an EVENT_PROCESS for each process
 * whose parent is known only from a fork that was dropped.
 */
const event_list *edges_at(const struct edges *edges, size_t edge);

/* "" and 0 if unknown. */
const char *edges_thread_name(const struct edges *edges, uint32_t tid);
uint32_t edges_process_of(const struct edges *edges, uint32_t tid);

#endif
