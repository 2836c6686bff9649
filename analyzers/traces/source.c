#include "analyzers/traces/source.h"

#include "analyzers/traces/reader.h"

/* The usual window holds seconds of a busy phone, and fits a processor's cache at 12 MB. */
enum { USUAL_WINDOW_EVENTS = 400000, WIDE_WINDOW_EVENTS = 1250000 };

bool trace_source_read(struct trace_source source, struct reading *reading, struct event_sink *sink,
                       struct reader_hooks *hooks, struct error *error)
{
    struct input input;
    *reading = (struct reading){.input = &input,
                                .sink = sink,
                                .names = reading->names,
                                .hooks = hooks,
                                .memory = reading->memory};
    if (stored_start(source.stored, source.entry, &input, error)) {
        source.format->read(reading, error);
        if (input.source->cut_off)
            reading_mark_cut(reading);
    }
    reading->input = NULL;
    reading->sink = NULL;
    return input_finish(&input, error);
}

size_t trace_source_window(struct trace_source source, enum sorter_mode mode)
{
    return mode == SORTER_SPILL || source.format->is_far_from_sorted ? WIDE_WINDOW_EVENTS
                                                                     : USUAL_WINDOW_EVENTS;
}
