/* One series as inline SVG, with the runs evenly spaced. */
#include "base/dates.h"
#include "base/text.h"
#include "reports/history/trend_report.h"

#include <math.h>

enum { WIDTH = 360, HEIGHT = 140, LEFT = 62, RIGHT = WIDTH - 6, TOP = 14, BOTTOM = HEIGHT - 20 };
/* Closer marks cannot be told apart, and would only make the page larger. */
enum { MOST_ENVIRONMENT_MARKS = 50, LABEL_WIDTH = 44 };

struct frame {
    double low, high, last_index;
};

static double x_of(struct frame frame, double index)
{
    return LEFT + (RIGHT - LEFT) * (frame.last_index > 0 ? index / frame.last_index : 0.5);
}

static double y_of(struct frame frame, double value)
{
    double share = frame.high > frame.low ? (value - frame.low) / (frame.high - frame.low) : 0.5;
    return BOTTOM - (BOTTOM - TOP) * fmin(fmax(share, -0.03), 1.03);
}

/* A lone wild value is drawn at the edge, so that it does not flatten the rest. */
static struct frame frame_of(const struct dated_series *series, const json_t *found)
{
    double low = INFINITY, high = -INFINITY, lowest = INFINITY, highest = -INFINITY;
    const json_t *pieces = json_object_get(found, "pieces");
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        double first = json_number(json_array_get(pieces, i), "first_level"),
               last = json_number(json_array_get(pieces, i), "last_level");
        low = fmin(low, fmin(first, last));
        high = fmax(high, fmax(first, last));
    }
    for (size_t i = 0; i < series->count; i++) {
        lowest = fmin(lowest, series->values[i].value);
        highest = fmax(highest, series->values[i].value);
    }
    double margin = fmax(high - low, fabs(high) * fmax(5 * json_number(found, "noise"), 0.1));
    return (struct frame){fmax(lowest, low - margin), fmin(highest, high + margin),
                          (double)series->count - 1};
}

static void add_label(struct buffer *out, double x, double y, const char *anchor, const char *text)
{
    buffer_printf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>", x, y, anchor,
                  text);
}

static void add_axes(struct buffer *out, const struct dated_series *series, struct frame frame)
{
    const double levels[] = {frame.low, frame.high};
    for (size_t i = 0; i < (frame.high > frame.low ? 2 : 1); i++) {
        double y = y_of(frame, levels[i]);
        buffer_printf(out, "<path class=\"grid\" d=\"M%d %.0fH%d\"/>", LEFT, y, RIGHT);
        add_label(out, LEFT - 6, y + 4, "end", trend_figure(series->metric, levels[i]).text);
    }
    add_label(out, LEFT, HEIGHT - 4, "start", format_day(series->values[0].time_s).text);
    add_label(out, RIGHT, HEIGHT - 4, "end",
              format_day(series->values[series->count - 1].time_s).text);
}

/* Each column of pixels is one stroke from its lowest value to its highest. */
static void add_values(struct buffer *out, const struct dated_series *series, struct frame frame)
{
    buffer_printf(out, "<path class=\"values%s\" d=\"", series->count < LEFT ? " few" : "");
    for (size_t i = 0; i < series->count;) {
        long x = lround(x_of(frame, (double)i));
        double low = series->values[i].value, high = low;
        for (; i < series->count && lround(x_of(frame, (double)i)) == x; i++) {
            low = fmin(low, series->values[i].value);
            high = fmax(high, series->values[i].value);
        }
        buffer_printf(out, "M%ld %ldV%ld", x, lround(y_of(frame, low)), lround(y_of(frame, high)));
    }
    buffer_add_text(out, "\"/>");
}

static void add_environments(struct buffer *out, const struct dated_series *series,
                             struct frame frame)
{
    const char *known = NULL;
    for (size_t i = 0, marks = 0; i < series->count && marks < MOST_ENVIRONMENT_MARKS; i++) {
        const char *environment = series->values[i].environment;
        if (*environment && known && environment != known) {
            buffer_printf(out, "<path class=\"setting\" d=\"M%.0f %dV%d\"/>",
                          x_of(frame, (double)i - 0.5), TOP, BOTTOM);
            marks++;
        }
        known = *environment ? environment : known;
    }
}

static void add_changes(struct buffer *out, const json_t *changes, struct frame frame)
{
    double free_from = 0;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        double from = x_of(frame, json_number_value(json_at(change, "from.index"))),
               to = x_of(frame, json_number_value(json_at(change, "to.index"))),
               middle = fmin((from + to) / 2, WIDTH - LABEL_WIDTH / 2.0);
        buffer_printf(
            out, "<rect class=\"%s %s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
            trend_kind(change), trend_cause(change), from - 1, TOP, to - from + 2, BOTTOM - TOP);
        if (json_has(change, "change") && middle >= free_from) {
            add_label(out, middle, TOP - 4, "middle",
                      format_change(json_number(change, "change")).text);
            free_from = middle + LABEL_WIDTH;
        }
    }
}

static void add_fit(struct buffer *out, const json_t *pieces, struct frame frame)
{
    buffer_add_text(out, "<path class=\"fit\" d=\"");
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        const json_t *piece = json_array_get(pieces, i);
        buffer_printf(out, "M%.1f %.1fL%.1f %.1f", x_of(frame, json_number(piece, "first")),
                      y_of(frame, json_number(piece, "first_level")),
                      x_of(frame, json_number(piece, "last")),
                      y_of(frame, json_number(piece, "last_level")));
    }
    buffer_add_text(out, "\"/>");
}

void trend_add_plot(struct buffer *out, const struct dated_series *series, const json_t *found)
{
    struct frame frame = frame_of(series, found);
    buffer_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Trend of %zu run%s\">",
                  WIDTH, HEIGHT, series->count, plural(series->count));
    add_axes(out, series, frame);
    add_changes(out, json_object_get(found, "changes"), frame);
    add_environments(out, series, frame);
    add_values(out, series, frame);
    add_fit(out, json_object_get(found, "pieces"), frame);
    buffer_add_text(out, "</svg>");
}
