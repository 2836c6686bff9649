/* Plain text from atrace, systrace, the kernel's trace file or `trace-cmd report`. */
#include "analyzers/traces/text/ftrace.h"

static enum certainty recognise(struct span start)
{
    if (span_starts_with(span_trim(start), "<!") || span_starts_with(span_trim(start), "{"))
        return CERTAINLY_NOT;
    bool has_heading = span_starts_with(start, "PROCESS DUMP");
    for (struct span line; span_take_line(&start, &line);) {
        if (ftrace_text_is_event(line))
            return PROBABLY;
        has_heading |= span_starts_with(line, "# tracer:") || span_is(span_trim(line), "TRACE:");
    }
    return has_heading ? PROBABLY : CERTAINLY_NOT;
}

static bool read_trace(struct reading *reading, struct error *error)
{
    (void)error;
    struct ftrace_text *text = ftrace_text_new(reading);
    for (struct line line; input_take_line(reading->input, &line);)
        ftrace_text_read_line(text, line);
    if (text->events_seen < text->events_stated)
        reading_mark_cut(reading);
    ftrace_text_free(text);
    return true;
}

const struct trace_format systrace_format = {
    .name = "systrace",
    .recognise = recognise,
    .read = read_trace,
};
