/* A stored trace whose format is known, for those who read it in passes. */
#ifndef PERFGATE_ANALYZERS_TRACES_SOURCE_H
#define PERFGATE_ANALYZERS_TRACES_SOURCE_H

#include "analyzers/inputs/stored.h"
#include "analyzers/traces/sorter.h"

struct reading;
struct reader_hooks;
struct trace_format;

struct trace_source {
    struct stored *stored;
    size_t entry;
    const struct trace_format *format;
};

/*
 * One pass, from the start. Of `reading`, only `names` and `memory` are kept from the pass before.
 * `hooks` may be NULL.
 */
bool trace_source_read(struct trace_source source, struct reading *reading, struct event_sink *sink,
                       struct reader_hooks *hooks, struct error *error);

/* The size of the sorter's window, in events. */
size_t trace_source_window(struct trace_source source, enum sorter_mode mode);

#endif
