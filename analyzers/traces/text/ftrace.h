/* The kernel's trace as text, a line at a time, whichever container it came in. */
#ifndef PERFGATE_ANALYZERS_TRACES_TEXT_FTRACE_H
#define PERFGATE_ANALYZERS_TRACES_TEXT_FTRACE_H

#include "analyzers/traces/kernel.h"

enum process_table { TABLE_NONE, TABLE_PROCESSES, TABLE_THREADS };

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

/* payloads.c. What the columns of a line say. */
struct ftrace_line {
    int64_t time_ns;
    uint32_t tid, pid;
    uint16_t cpu;
    struct span whole, task, event, payload;
    int64_t lost_before; /* as the line before it says, on `loss_cpu` */
    uint16_t loss_cpu;
};

/* Emit what the event means. False if it is one that matters, and is malformed. */
bool ftrace_read_payload(struct kernel_events *kernel, const struct ftrace_line *line);

/* processes.c. Read a line of systrace's PROCESS DUMP. False if it is none. */
bool ftrace_read_process_table(struct ftrace_text *text, struct span line);

/* Unsigned decimal digits. Past 19 of them the value wraps, as no real field does. */
static inline bool take_digits(struct span *text, uint64_t *value)
{
    size_t length = 0;
    for (*value = 0; length < text->length && is_digit(text->data[length]); length++)
        *value = *value * 10 + (uint64_t)(text->data[length] - '0');
    span_skip(text, length);
    return length > 0;
}

#endif
