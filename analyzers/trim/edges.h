/*
 * Follows a trace's events in order, and restates at the edges of each stretch what the dropped
 * events said. An opening puts threads on their CPUs or in the queue, begins the slices that are
 * open, and sets the levels. A closing ends the slices and leaves every CPU idle.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_EDGES_H
#define PERFGATE_ANALYZERS_TRIM_EDGES_H

#include "analyzers/timeline/meaning.h"
#include "analyzers/traces/names.h"
#include "analyzers/trim/edge_events.h"
#include "analyzers/trim/stretches.h"

struct edges;

/* What an excerpt is to hold. */
struct brief {
    const stretch_list *stretches;
    const struct slice_patterns *patterns;
    uint32_t pid; /* whose inferences they are; 0 if no process was chosen */
};

/* Borrows both. */
struct edges *edges_new(const struct brief *brief, const struct names *names);
void edges_free(struct edges *edges); /* takes NULL */

/* An event_consumer. Of whole slices, it wants only those that cross an edge. */
void edges_consume(void *context, const struct event *events, size_t count);

/* For a thread that got no name, since most switches are passed over. Call before finishing. */
void edges_suggest_name(struct edges *edges, uint32_t tid, uint32_t name);

/* False if they would take more than MOST_EDGE_EVENTS. */
bool edges_finish(struct edges *edges);

/*
 * Edge 2n opens stretch n, a nanosecond before it, and edge 2n + 1 closes it, one after. Edge 0
 * starts with a THREAD for each of the kernel's threads that appear, and a PROCESS for each of
 * their processes whose parent only its start told.
 */
const event_list *edges_at(const struct edges *edges, size_t edge);

/* "" and 0 if unknown. */
const char *edges_thread_name(const struct edges *edges, uint32_t tid);
uint32_t edges_process_of(const struct edges *edges, uint32_t tid);

#endif
