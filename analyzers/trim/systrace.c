/* Systrace's text, plain or in a page. The page's viewer is megabytes, and is left out. */
#include "analyzers/trim/lines.h"
#include "analyzers/trim/trimmers.h"

#include <stdlib.h>
#include <strings.h>

static void add_plain_line(struct buffer *out, struct span line)
{
    buffer_add(out, line.data, line.length);
    buffer_add_char(out, '\n');
}

/* Nothing in a name may end the block that holds it. */
static void add_page_line(struct buffer *out, struct span line)
{
    static const char closing[] = "</script";
    for (size_t i = 0; i < line.length; i++) {
        buffer_add_char(out, line.data[i]);
        if (line.data[i] == '<' && line.length - i >= strlen(closing) &&
            strncasecmp(line.data + i, closing, strlen(closing)) == 0)
            buffer_add_char(out, '\\');
    }
    buffer_add_char(out, '\n');
}

static struct reader_hooks *start_with(struct cutter *cutter, line_encoder *encode)
{
    struct lines *lines = xmalloc(sizeof *lines);
    lines_init(lines, cutter, &cutter->spool, encode);
    return &lines->hooks;
}

static struct reader_hooks *start_plain(struct cutter *cutter)
{
    return start_with(cutter, add_plain_line);
}

static struct reader_hooks *start_page(struct cutter *cutter)
{
    return start_with(cutter, add_page_line);
}

static void write_plain(struct reader_hooks *hooks, struct byte_sink *sink)
{
    struct lines *lines = (struct lines *)hooks;
    byte_sink_add(sink, buffer_span(&lines->tables));
    lines_write_events(lines, sink);
}

static void write_page(struct reader_hooks *hooks, struct byte_sink *sink)
{
    static const char opening[] = "<script class=\"trace-data\" type=\"application/text\">\n",
                      closing[] = "</script>\n";
    struct lines *lines = (struct lines *)hooks;
    byte_sink_add(sink, span_of("<!DOCTYPE html>\n<html>\n<title>An excerpt of a trace</title>\n"
                                "<p>This page holds only data. Open it in the Perfetto UI.</p>\n"));
    if (lines->tables.length > 0) {
        byte_sink_add(sink, span_of(opening));
        byte_sink_add(sink, buffer_span(&lines->tables));
        byte_sink_add(sink, span_of(closing));
    }
    byte_sink_add(sink, span_of(opening));
    lines_write_events(lines, sink);
    byte_sink_add(sink, span_of(closing));
    byte_sink_add(sink, span_of("</html>\n"));
}

static void free_lines(struct reader_hooks *hooks)
{
    lines_release((struct lines *)hooks);
    free(hooks);
}

const struct trimmer systrace_trimmer = {
    .format = &systrace_format, .start = start_plain, .write = write_plain, .free = free_lines};

const struct trimmer systrace_html_trimmer = {
    .format = &systrace_html_format, .start = start_page, .write = write_page, .free = free_lines};
