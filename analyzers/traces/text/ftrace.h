/* The kernel's trace as text, a line at a time, whichever container it came in. */
#ifndef PERFGATE_ANALYZERS_TRACES_TEXT_FTRACE_H
#define PERFGATE_ANALYZERS_TRACES_TEXT_FTRACE_H

#include "analyzers/traces/text/payloads.h"
#include "analyzers/traces/text/processes.h"

struct ftrace_text {
    struct kernel_events kernel;
    uint64_t events_seen;
    uint64_t events_stated; /* by the header; 0 if it does not say */
    int64_t pending_loss;   /* placed at the next event */
    uint16_t pending_loss_cpu;
    enum process_table table; /* of the ps output that is being read */
};

struct ftrace_text *ftrace_text_new(struct reading *reading);
void ftrace_text_free(struct ftrace_text *text);

/* A last line that did not end, and makes no sense, marks the trace as cut off. */
void ftrace_text_read_line(struct ftrace_text *text, struct line line);

/* Whether the line has the columns of an event. */
bool ftrace_text_is_event(struct span line);

#endif
