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

static void write_edge(struct slice_writer *writer, int64_t time_ns, const char *name)
{
    writer->until_ns = MAX(writer->until_ns, time_ns + writer->shift_ns);
    writer->dialect->slice_edge(writer->trace, writer->tid, writer->until_ns, name);
}

void slice_write(struct slice_writer *writer, struct interval outer, const char *name,
                 const struct probe_event *parts, size_t count)
{
    enum { DEEPEST = 64 };
    int64_t ends_ns[DEEPEST] = {outer.start_ns + outer.duration_ns};
    size_t depth = 1;
    write_edge(writer, outer.start_ns, name);
    for (size_t i = 0; i < count; i++) {
        const struct interval part = parts[i].interval;
        if (parts[i].kind != PROBE_SLICE)
            continue;
        while (depth > 1 && (ends_ns[depth - 1] <= part.start_ns || depth == DEEPEST))
            write_edge(writer, ends_ns[--depth], NULL);
        write_edge(writer, MIN(part.start_ns, ends_ns[0]), parts[i].name);
        ends_ns[depth] = MIN(part.start_ns + part.duration_ns, ends_ns[depth - 1]);
        depth++;
    }
    while (depth > 0)
        write_edge(writer, ends_ns[--depth], NULL);
}

void probe_events_write(const probe_event_list *events, struct interval loading, pid_t pid,
                        int64_t shift_ns, const struct trace_dialect *dialect, struct buffer *trace)
{
    struct slice_writer writer = {dialect, trace, pid, .shift_ns = shift_ns};
    slice_write(&writer, loading, HOST_LOADING_SLICE, NULL, 0);
    /* An inference's slices come before it. */
    for (size_t i = 0, first = 0; i < events->count; i++) {
        const struct probe_event *event = &events->items[i];
        if (event->kind == PROBE_MEMORY) {
            dialect->memory(trace, pid, event->interval.start_ns + shift_ns, &event->memory);
        } else if (event->kind == PROBE_INFERENCE) {
            slice_write(&writer, event->interval, HOST_INFERENCE_SLICE, events->items + first,
                        i - first);
            first = i + 1;
        }
    }
}

void probe_events_release(probe_event_list *events)
{
    for (size_t i = 0; i < events->count; i++)
        free(events->items[i].name);
    free(events->items);
    *events = (probe_event_list){0};
}
