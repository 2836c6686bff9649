/*
 * Hands a reader's events to a consumer on a second thread, so that parsing has a core to itself.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_PIPELINE_H
#define PERFGATE_ANALYZERS_TRACES_PIPELINE_H

#include "analyzers/traces/event.h"
#include "analyzers/traces/sorter.h"

struct pipeline;

struct pipeline *pipeline_new(event_consumer *consume, void *context);
struct event_sink *pipeline_sink(struct pipeline *pipeline);

/* Wait until every event has been consumed, and free the pipeline. */
void pipeline_finish(struct pipeline *pipeline);

#endif
