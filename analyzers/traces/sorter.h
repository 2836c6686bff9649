/*
 * Puts events in order of time, in bounded memory. At one instant, whole slices come last, longest
 * first, and all else keeps its order of arrival.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_SORTER_H
#define PERFGATE_ANALYZERS_TRACES_SORTER_H

#include "analyzers/traces/event.h"
#include "base/error.h"

enum sorter_mode {
    /* Streams through a window. An event from before what it has released makes it give up. */
    SORTER_WINDOW,
    /* Takes any disorder, by way of a temporary file. Releases nothing until the end. */
    SORTER_SPILL,
};

typedef void event_consumer(void *context, const struct event *events, size_t count);

struct sorter;

struct sorter *sorter_new(enum sorter_mode mode, size_t window_events, event_consumer *consume,
                          void *context);
void sorter_free(struct sorter *sorter);

/* Untimed events are passed on at once. */
void sorter_add(struct sorter *sorter, const struct event *events, size_t count);

/* Release all that is left. Fails only if the temporary file did. */
bool sorter_finish(struct sorter *sorter, struct error *error);

/* If so, what it released is incomplete, and must be thrown away. */
bool sorter_gave_up(const struct sorter *sorter);

#endif
