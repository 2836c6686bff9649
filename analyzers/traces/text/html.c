/*
 * systrace's HTML: a viewer, and the kernel's text in script blocks or, before 2015, in a string.
 */
#include "analyzers/traces/text/ftrace.h"

#include "analyzers/inputs/unrecognised.h"
#include "base/memory.h"

#include <strings.h>

enum place { IN_VIEWER, AT_BLOCK_START, IN_BLOCK, IN_OTHER_BLOCK, IN_STRING };

static bool starts_with_any_case(struct span text, const char *prefix)
{
    return text.length >= strlen(prefix) && strncasecmp(text.data, prefix, strlen(prefix)) == 0;
}

/* The viewer's code can fill megabytes, so nothing more can be asked of the start. */
static enum certainty recognise(struct span start)
{
    span_skip_spaces(&start);
    return starts_with_any_case(start, "<!doctype html") || starts_with_any_case(start, "<html")
               ? CERTAINLY
               : CERTAINLY_NOT;
}

/* The viewer's code quotes the same tag, but never with the end of a line right after it. */
static enum place place_after(struct span line)
{
    line = span_trim(line);
    if (span_starts_with(line, "var linuxPerfData = \""))
        return IN_STRING;
    struct span attributes = line;
    return starts_with_any_case(line, "<script") && span_contains(line, "class=\"trace-data\"") &&
                   span_take_through(&attributes, ">") && attributes.length == 0
               ? AT_BLOCK_START
               : IN_VIEWER;
}

static struct span without_suffix(struct span text, const char *suffix)
{
    text.length -= span_ends_with(text, suffix) ? strlen(suffix) : 0;
    return text;
}

static enum place read_data(struct ftrace_text *text, enum place place, struct line line)
{
    struct span trimmed = span_trim(line.text);
    size_t before_tag = trimmed.length - MIN(trimmed.length, strlen("</script>"));
    bool closes =
        span_ends_with(trimmed, ">") &&
        starts_with_any_case((struct span){trimmed.data + before_tag, trimmed.length - before_tag},
                             "</script>");
    if (closes)
        line = (struct line){{trimmed.data, before_tag}, true};
    /* A block of JSON holds the recording script's own events, on the host's clock. */
    if (place == AT_BLOCK_START && trimmed.length > 0)
        place = *trimmed.data == '{' || *trimmed.data == '[' ? IN_OTHER_BLOCK : IN_BLOCK;
    if (place == IN_STRING) {
        closes |= span_ends_with(line.text, "\\n\";") || span_is(trimmed, "\";");
        line.text = without_suffix(without_suffix(line.text, "\";"), "\\");
        line.text = without_suffix(line.text, "\\n");
    }
    if (place != IN_OTHER_BLOCK)
        ftrace_text_read_line(text, line);
    return closes ? IN_VIEWER : place;
}

static bool read_trace(struct reading *reading, struct error *error)
{
    struct ftrace_text *text = ftrace_text_new(reading);
    enum place place = IN_VIEWER;
    bool has_data = false;
    for (struct line line; input_take_line(reading->input, &line);) {
        place = place == IN_VIEWER ? place_after(line.text) : read_data(text, place, line);
        has_data |= place != IN_VIEWER;
    }
    if (place != IN_VIEWER && place != IN_OTHER_BLOCK)
        reading_mark_cut(reading);
    ftrace_text_free(text);
    return has_data || fail_input(error, NOT_A_TRACE
                                  "it looks like an HTML page with no systrace data; if you saved "
                                  "a web page that shows the file, download the raw file instead");
}

const struct trace_format systrace_html_format = {
    .name = "systrace_html",
    .recognise = recognise,
    .read = read_trace,
};
