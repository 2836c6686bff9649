/* Inline SVG plots. The old side is dashed or hollow as well as grey. */
#include "base/memory.h"
#include "base/units.h"
#include "reports/html/markup.h"

#include <math.h>

enum { WIDTH = 340, HEIGHT = 150, LEFT = 62, RIGHT = WIDTH - 10, TOP = 12, BOTTOM = HEIGHT - 24 };

struct range {
    double low, high;
};

struct plot {
    const char *title, *x_start, *x_end;
    const json_t *new_values, *old_values;
    struct figure (*format)(double value);
    bool as_dots;
    double warmup;
};

static double scaled(double value, struct range range, double from, double to)
{
    return range.high > range.low
               ? from + (to - from) * (value - range.low) / (range.high - range.low)
               : (from + to) / 2;
}

static void widen(struct range *range, const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        range->low = fmin(range->low, json_number_value(json_array_get(values, i)));
        range->high = fmax(range->high, json_number_value(json_array_get(values, i)));
    }
}

static void open_figure(struct buffer *out, const char *title)
{
    buffer_printf(out,
                  "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
                  "aria-label=\"%s\">",
                  title, WIDTH, HEIGHT, title);
}

static void close_figure(struct buffer *out, bool two_sides)
{
    buffer_add_text(out, "</svg>");
    if (two_sides)
        buffer_add_text(out, "<div class=\"legend\"><span class=\"key new\">new</span>"
                             "<span class=\"key old\">against</span></div>");
    buffer_add_text(out, "</figure>\n");
}

static void add_label(struct buffer *out, double x, double y, const char *anchor, const char *text)
{
    buffer_printf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>", x, y, anchor,
                  text);
}

static void add_series(struct buffer *out, const struct plot *plot, const json_t *values,
                       const char *side, struct range x, struct range y)
{
    if (!plot->as_dots)
        buffer_printf(out, "<polyline class=\"%s\" points=\"", side);
    for (size_t i = 0; i < json_array_size(values); i++) {
        double left = scaled((double)i, x, LEFT + 4, RIGHT - 4),
               top = scaled(json_number_value(json_array_get(values, i)), y, BOTTOM, TOP);
        if (plot->as_dots)
            buffer_printf(out, "<circle class=\"%s\" cx=\"%.0f\" cy=\"%.0f\" r=\"3\"/>", side, left,
                          top);
        else
            buffer_printf(out, "%.1f,%.1f ", left, top);
    }
    if (!plot->as_dots)
        buffer_add_text(out, "\"/>");
}

static void add_plot(struct buffer *out, const struct plot *plot)
{
    size_t count = MAX(json_array_size(plot->new_values), json_array_size(plot->old_values));
    if (count < 2)
        return;
    /* From zero, so that noise does not look like a change. */
    struct range x = {0, (double)count - 1}, y = {0, 1};
    widen(&y, plot->new_values);
    widen(&y, plot->old_values);
    y.high *= 1.08;

    open_figure(out, plot->title);
    if (plot->warmup > 0) {
        double edge = fmin(scaled(plot->warmup - 0.5, x, LEFT + 4, RIGHT - 4), RIGHT);
        buffer_printf(out,
                      "<rect class=\"warmup\" x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"%d\"/>",
                      LEFT, TOP, edge - LEFT, BOTTOM - TOP);
    }
    for (int step = 0; step <= 2; step++) {
        double value = y.high * step / 2, top = scaled(value, y, BOTTOM, TOP);
        buffer_printf(out, "<path class=\"grid\" d=\"M%d %.0fH%d\"/>", LEFT, top, RIGHT);
        add_label(out, LEFT - 6, top + 4, "end", step ? plot->format(value).text : "0");
    }
    add_label(out, LEFT, HEIGHT - 6, "start", plot->x_start);
    add_label(out, RIGHT, HEIGHT - 6, "end", plot->x_end);
    if (plot->old_values)
        add_series(out, plot, plot->old_values, "old", x, y);
    add_series(out, plot, plot->new_values, "new", x, y);
    close_figure(out, plot->old_values != NULL);
}

static void add_interval(struct buffer *out, const json_t *evidence)
{
    if (!json_has(evidence, "change_high"))
        return;
    double low = json_number(evidence, "change_low"), high = json_number(evidence, "change_high");
    double change = json_number(evidence, "change"), limit = json_number(evidence, "limit");
    struct range x = {fmin(low, 0), fmax(high, limit)};
    const double from = 36, to = WIDTH - 36, middle = (TOP + BOTTOM) / 2.0 + 6;
    open_figure(out, "Change in latency, from taking turns");
    buffer_printf(
        out, "<path class=\"grid\" d=\"M%.0f %dV%d\"/><path class=\"limit\" d=\"M%.0f %dV%d\"/>",
        scaled(0, x, from, to), TOP + 10, BOTTOM, scaled(limit, x, from, to), TOP + 10, BOTTOM);
    add_label(out, scaled(0, x, from, to), HEIGHT - 6, "middle", "no change");
    struct buffer label = {0};
    buffer_printf(&label, "limit %s", format_share(limit).text);
    add_label(out, scaled(limit, x, from, to), TOP + 4, "middle", label.data);
    buffer_release(&label);
    buffer_printf(out,
                  "<path class=\"interval\" d=\"M%.0f %.0fH%.0f\"/><circle class=\"new\" "
                  "cx=\"%.0f\" cy=\"%.0f\" r=\"6\"/>",
                  scaled(low, x, from, to), middle, scaled(high, x, from, to),
                  scaled(change, x, from, to), middle);
    add_label(out, scaled(change, x, from, to), middle - 14, "middle", format_change(change).text);
    close_figure(out, false);
}

void html_add_plots(struct buffer *out, const json_t *result_case)
{
    const json_t *against = json_object_get(result_case, "against"),
                 *plots = json_object_get(result_case, "plots");
    const json_t *series = json_object_get(plots, "latency_ns"),
                 *launches = json_at(result_case, "metrics.latency_ns.launches");
    const json_t *old_series = json_at(against, "plots.latency_ns");
    struct figure inferences =
        format_whole((double)MAX(json_array_size(series), json_array_size(old_series)));
    struct figure launch_count = format_whole((double)json_array_size(launches));
    struct figure span = format_duration(json_number(plots, "memory_span_ns"));

    buffer_add_text(out, "<div class=\"plots\">\n");
    add_interval(
        out, json_object_get(json_find(json_object_get(result_case, "checks"), "name", "latency"),
                             "evidence"));
    add_plot(out, &(struct plot){.title = "Latency in the first launch; warm-up shaded",
                                 .x_start = "inference 1",
                                 .x_end = inferences.text,
                                 .new_values = series,
                                 .old_values = old_series,
                                 .format = format_duration,
                                 .warmup = json_number(plots, "warmup")});
    add_plot(out, &(struct plot){.title = "Median of each launch, running alone",
                                 .x_start = "launch 1",
                                 .x_end = launch_count.text,
                                 .new_values = launches,
                                 .old_values = json_at(against, "metrics.latency_ns.launches"),
                                 .format = format_duration,
                                 .as_dots = true});
    if (!against ||
        !json_text_is(json_find(json_object_get(result_case, "checks"), "name", "allocation_spike"),
                      "status", "pass"))
        add_plot(out, &(struct plot){.title = "Memory while traced, with any profiler's",
                                     .x_start = "first inference",
                                     .x_end = span.text,
                                     .new_values = json_object_get(plots, "memory_bytes"),
                                     .format = format_size});
    buffer_add_text(out, "</div>\n");
}
