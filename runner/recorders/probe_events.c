#include "runner/recorders/probe_events.h"

#include "formats/perfetto_values.h"

#include <stdlib.h>

bool probe_events_take(probe_event_list *events, const struct message *reply)
{
    int64_t numbers[5];
    if (message_is(reply, "slice", 3) && message_numbers(reply, 2, numbers))
        *vector_push(events) = (struct probe_event){.kind = PROBE_SLICE,
                                                    .interval = {numbers[0], numbers[1]},
                                                    .name = xstrdup(reply->words[3])};
    else if (message_is(reply, "inference", 2) && message_numbers(reply, 2, numbers))
        *vector_push(events) =
            (struct probe_event){.kind = PROBE_INFERENCE, .interval = {numbers[0], numbers[1]}};
    else if (message_is(reply, "memory", 5) && message_numbers(reply, 5, numbers))
        *vector_push(events) =
            (struct probe_event){.kind = PROBE_MEMORY,
                                 .interval = {numbers[0], 0},
                                 .memory = {numbers[1], numbers[2], numbers[3], numbers[4]}};
    else
        return false;
    return true;
}

void probe_events_write(const probe_event_list *events, struct interval loading, pid_t pid,
                        int64_t shift_ns, const struct trace_dialect *dialect, struct buffer *trace)
{
    struct slice_stack slices = {.dialect = dialect};
    loading.start_ns += shift_ns;
    slice_stack_write(&slices, pid, loading, HOST_LOADING_SLICE, trace);
    for (size_t i = 0; i < events->count; i++) {
        const struct probe_event *event = &events->items[i];
        struct interval interval = {event->interval.start_ns + shift_ns,
                                    event->interval.duration_ns};
        if (event->kind == PROBE_SLICE)
            slice_stack_hold(&slices, interval, event->name);
        else if (event->kind == PROBE_INFERENCE)
            slice_stack_write(&slices, pid, interval, HOST_INFERENCE_SLICE, trace);
        else
            dialect->memory(trace, pid, interval.start_ns, &event->memory);
    }
    slice_stack_release(&slices);
}

void probe_events_release(probe_event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        free(events->items[i].name);
    free(events->items);
    *events = (probe_event_list){0};
}
