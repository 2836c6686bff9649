#include "reports/escaping.h"

#include "base/markdown.h"
#include "records/record.h"

#include <stdlib.h>

static void add_as_html(struct buffer *out, const char *text, size_t room)
{
    (void)room;
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}

/* Markdown is also read as it is, where an escaped "->" would be "-&#62;". */
static void add_as_markdown(struct buffer *out, const char *text, size_t room)
{
    struct buffer line = {0};
    for (const char *arrow; (arrow = strstr(text, " -> ")); text = arrow + strlen(" -> "))
        buffer_printf(&line, "%.*s \u2192 ", (int)(arrow - text), text);
    buffer_add_text(&line, text);
    size_t start = out->length;
    markdown_add_text(out, buffer_text(&line), room);
    /* A long text is cut between words. */
    if (out->length - start > room && span_ends_with(buffer_span(out), "...")) {
        const char *space = memrchr(out->data + start + room / 2, ' ', room / 2);
        if (space) {
            buffer_set_length(out, (size_t)(space - out->data));
            buffer_add_text(out, " ...");
        }
    }
    buffer_release(&line);
}

static void add_formatted(struct buffer *out, void (*add)(struct buffer *, const char *, size_t),
                          size_t room, const char *format, va_list arguments)
{
    for (struct span rest = span_of(format); rest.length > 0;) {
        size_t plain = strcspn(rest.data, "%");
        buffer_add(out, rest.data, plain);
        span_skip(&rest, plain);
        int64_t decimals;
        if (span_take(&rest, "%s"))
            add(out, or_empty(va_arg(arguments, const char *)), room);
        else if (span_take(&rest, "%zu"))
            buffer_printf(out, "%zu", va_arg(arguments, size_t));
        else if (span_take(&rest, "%%"))
            buffer_add_char(out, '%');
        else if (span_take(&rest, "%.") && span_take_integer(&rest, &decimals) &&
                 span_take(&rest, "f"))
            buffer_printf(out, "%.*f", (int)decimals, va_arg(arguments, double));
        else if (rest.length > 0)
            abort();
    }
}

void html_printf(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, add_as_html, 0, format, arguments);
    va_end(arguments);
}

void markdown_printf(struct buffer *out, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, add_as_markdown, room, format, arguments);
    va_end(arguments);
}
