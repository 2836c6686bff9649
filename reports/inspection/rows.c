#include "base/text.h"
#include "reports/inspection/parts.h"

enum { LISTED_COUNTS = 8 };

void inspection_add_row(struct buffer *out, const char *label, size_t index, const char *format,
                        ...)
{
    buffer_printf(out, "  %-12s ", index == 0 ? label : "");
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(out, format, arguments);
    va_end(arguments);
    buffer_add_char(out, '\n');
}

void inspection_add_lines(struct buffer *out, const char *label, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        inspection_add_row(out, label, i, "%s", json_text_at(lines, i));
}

void inspection_add_counts(struct buffer *line, json_t *counts, const char *noun)
{
    const char *name;
    json_t *count;
    size_t listed = 0;
    json_object_foreach (counts, name, count) {
        if (listed++ < LISTED_COUNTS)
            buffer_printf(line, "%s%.0f %s", listed > 1 ? ", " : "", json_number_value(count),
                          name);
    }
    if (listed > LISTED_COUNTS)
        buffer_printf(line, " and %zu other %s%s", listed - LISTED_COUNTS, noun,
                      plural(listed - LISTED_COUNTS));
}

static void add_operator(struct buffer *out, const json_t *row, size_t index, bool are_instructions)
{
    struct buffer line = {0};
    if (json_has(row, "time_ns"))
        buffer_printf(&line, "%8s  ", duration_at(row, "time_ns").text);
    if (json_has(row, "cycles"))
        buffer_printf(&line, "%9.0f cycles  ", json_number(row, "cycles"));
    buffer_add_text(&line, json_text(row, "name"));
    if (json_has(row, "label") && !json_text_is(row, "label", json_text(row, "name")))
        buffer_printf(&line, " %s", json_text(row, "label"));
    if (json_has(row, "node"))
        buffer_printf(&line, " (%s %.0f)",
                      !json_text_is(row, "kind", "kernel") ? "node"
                      : are_instructions                   ? "in node"
                                                           : "step",
                      json_number(row, "node"));
    if (json_has(row, "module"))
        buffer_printf(&line, "  in %s", json_text(row, "module"));
    if (json_has(row, "source"))
        buffer_printf(&line, "  at %s", json_text(row, "source"));
    inspection_add_row(out, "slowest", index, "%s", line.data);
    buffer_release(&line);
}

void inspection_add_slowest(struct buffer *out, const json_t *rows, bool are_instructions)
{
    const json_t *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        if (i < LISTED_ROWS)
            add_operator(out, row, i, are_instructions);
    }
}

void inspection_add_estimate(struct buffer *out, double cycles, double time_ns,
                             const json_t *layers)
{
    inspection_add_row(out, "estimate", 0, "%.0f cycles on the NPU%s%s", cycles,
                       time_ns > 0 ? ", or " : "",
                       time_ns > 0 ? format_duration(time_ns).text : "");
    inspection_add_slowest(out, layers, false);
}
