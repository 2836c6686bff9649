/* What follows an event's name on a line, in the kernel's wording and in trace-cmd's. */
#ifndef PERFGATE_ANALYZERS_TRACES_TEXT_PAYLOADS_H
#define PERFGATE_ANALYZERS_TRACES_TEXT_PAYLOADS_H

#include "analyzers/traces/kernel.h"

/* What the columns of a line say. */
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
