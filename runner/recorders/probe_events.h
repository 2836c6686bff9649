/* What a traced probe reports of its own process, kept until it is written into a trace. */
#ifndef PERFGATE_RUNNER_RECORDERS_PROBE_EVENTS_H
#define PERFGATE_RUNNER_RECORDERS_PROBE_EVENTS_H

#include "runner/launch/launch_log.h"
#include "runner/probe/protocol.h"
#include "runner/recorders/trace_writer.h"

struct probe_event {
    enum { PROBE_SLICE, PROBE_INFERENCE, PROBE_MEMORY } kind;
    struct interval interval;
    char *name;
    struct process_memory memory;
};

typedef VECTOR(struct probe_event) probe_event_list;

/* False for a reply that is none of these, or is malformed. */
bool probe_events_take(probe_event_list *events, const struct message *reply);

/* Turns intervals into begins and ends that nest, whatever rounding did to their times. */
struct slice_writer {
    const struct trace_dialect *dialect;
    struct buffer *trace;
    pid_t tid;
    int64_t shift_ns; /* added to every time */
    int64_t until_ns; /* nothing is written earlier than this */
};

/* Write a slice, and within it the slices among `parts`, in which parents come first. */
void slice_write(struct slice_writer *writer, struct interval outer, const char *name,
                 const struct probe_event *parts, size_t count);

/*
 * Write them on the thread `pid`, after a slice for `loading`, with every time moved by `shift_ns`.
 */
void probe_events_write(const probe_event_list *events, struct interval loading, pid_t pid,
                        int64_t shift_ns, const struct trace_dialect *dialect,
                        struct buffer *trace);

void probe_events_release(probe_event_list *events);

#endif
