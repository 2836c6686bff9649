/*
 * Hands a reader's events, in order of time, to a consumer on a second thread. The sorting between
 * them is done by whichever thread has time for it; the consumer gets the same events either way.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_PIPELINE_H
#define PERFGATE_ANALYZERS_TRACES_PIPELINE_H

#include "analyzers/traces/event.h"
#include "analyzers/traces/sorter.h"

struct pipeline;

/* The arguments are those of sorter_new(). */
struct pipeline *pipeline_new(enum sorter_mode mode, size_t window_events, event_consumer *consume,
                              void *context);
struct event_sink *pipeline_sink(struct pipeline *pipeline);

/* Release all that is left, as sorter_finish() does. */
bool pipeline_finish(struct pipeline *pipeline, struct error *error);

/* Wait for the consumer, and free the pipeline. False if the sorter gave up. */
bool pipeline_close(struct pipeline *pipeline);

#endif
