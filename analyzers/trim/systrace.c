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

static struct tap *start_with(struct cutter *cutter, line_encoder *encode)
{
    struct lines *lines = xmalloc(sizeof *lines);
    lines_init(lines, cutter, &cutter->reel, encode);
    return &lines->tap;
}

static struct tap *start_plain(struct cutter *cutter)
{
    return start_with(cutter, add_plain_line);
}

static struct tap *start_page(struct cutter *cutter)
{
    return start_with(cutter, add_page_line);
}

static void write_plain(struct tap *tap, struct outlet *outlet)
{
    lines_write_tables((struct lines *)tap, outlet);
    lines_write_events((struct lines *)tap, outlet);
}

static void write_page(struct tap *tap, struct outlet *outlet)
{
    static const char opening[] = "<script class=\"trace-data\" type=\"application/text\">\n",
                      closing[] = "</script>\n";
    struct lines *lines = (struct lines *)tap;
    outlet_add(outlet, span_of("<!DOCTYPE html>\n<html>\n<title>An excerpt of a trace</title>\n"
                               "<p>This page holds only data. Open it in the Perfetto UI.</p>\n"));
    if (lines->tables.length > 0) {
        outlet_add(outlet, span_of(opening));
        lines_write_tables(lines, outlet);
        outlet_add(outlet, span_of(closing));
    }
    outlet_add(outlet, span_of(opening));
    lines_write_events(lines, outlet);
    outlet_add(outlet, span_of(closing));
    outlet_add(outlet, span_of("</html>\n"));
}

static void free_lines(struct tap *tap)
{
    lines_release((struct lines *)tap);
    free(tap);
}

const struct cutting systrace_cutting = {
    .format = &systrace_format,
    .start = start_plain,
    .write = write_plain,
    .free = free_lines,
};

const struct cutting systrace_html_cutting = {
    .format = &systrace_html_format,
    .start = start_page,
    .write = write_page,
    .free = free_lines,
};
