/* One series as inline SVG, with the runs evenly spaced. */
#include "base/dates.h"
#include "base/text.h"
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"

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
static struct frame frame_of(const struct series_trend *trend)
{
    const series *values = &trend->points.values;
    double low = INFINITY, high = -INFINITY, lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < trend->pieces.count; i++) {
        const struct trend_piece *piece = &trend->pieces.items[i];
        low = fmin(low, fmin(piece->first_level, piece->last_level));
        high = fmax(high, fmax(piece->first_level, piece->last_level));
    }
    for (size_t i = 0; i < values->count; i++) {
        lowest = fmin(lowest, values->items[i]);
        highest = fmax(highest, values->items[i]);
    }
    double margin = fmax(high - low, fabs(high) * fmax(5 * trend->noise, 0.1));
    return (struct frame){fmax(lowest, low - margin), fmin(highest, high + margin),
                          (double)values->count - 1};
}

static void add_label(struct buffer *out, double x, double y, const char *anchor, const char *text)
{
    html_printf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>", x, y, anchor,
                text);
}

/* An edited file may hold any number. */
static struct formatted day_of(double time_s)
{
    return fabs(time_s) < 0x1p62 ? format_day((int64_t)time_s) : (struct formatted){""};
}

static void add_axes(struct buffer *out, const struct series_trend *trend, struct frame frame)
{
    const double levels[] = {frame.low, frame.high};
    for (size_t i = 0; i < (frame.high > frame.low ? 2 : 1); i++) {
        double y = y_of(frame, levels[i]);
        buffer_printf(out, "<path class=\"grid\" d=\"M%d %.0fH%d\"/>", LEFT, y, RIGHT);
        add_label(out, LEFT - 6, y + 4, "end", trend_bare_value(trend->metric, levels[i]).text);
    }
    add_label(out, LEFT, HEIGHT - 4, "start", day_of(trend->points.first_s).text);
    add_label(out, RIGHT, HEIGHT - 4, "end", day_of(trend->points.last_s).text);
}

/* Each column of pixels is one stroke from its lowest value to its highest. */
static void add_values(struct buffer *out, const series *values, struct frame frame)
{
    buffer_printf(out, "<path class=\"values%s\" d=\"", values->count < LEFT ? " few" : "");
    for (size_t i = 0; i < values->count;) {
        long x = lround(x_of(frame, (double)i));
        double low = values->items[i], high = low;
        for (; i < values->count && lround(x_of(frame, (double)i)) == x; i++) {
            low = fmin(low, values->items[i]);
            high = fmax(high, values->items[i]);
        }
        buffer_printf(out, "M%ld %ldV%ld", x, lround(y_of(frame, low)), lround(y_of(frame, high)));
    }
    buffer_add_text(out, "\"/>");
}

static void add_environments(struct buffer *out, const series *indices, struct frame frame)
{
    for (size_t i = 0; i < MIN(indices->count, MOST_ENVIRONMENT_MARKS); i++)
        buffer_printf(out, "<path class=\"setting\" d=\"M%.0f %dV%d\"/>",
                      x_of(frame, indices->items[i] - 0.5), TOP, BOTTOM);
}

static void add_changes(struct buffer *out, const struct series_trend *trend, struct frame frame)
{
    double free_from = 0;
    for (size_t i = 0; i < trend->changes.count; i++) {
        const struct trend_change *change = &trend->changes.items[i];
        double from = x_of(frame, (double)change->from.index),
               to = x_of(frame, (double)change->to.index),
               middle = fmin((from + to) / 2, WIDTH - LABEL_WIDTH / 2.0);
        buffer_printf(out,
                      "<rect class=\"%s %s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
                      change_kind_names[change->kind], change_cause_names[change->cause], from - 1,
                      TOP, to - from + 2, BOTTOM - TOP);
        if (change->change.is_set && middle >= free_from) {
            add_label(out, middle, TOP - 4, "middle", format_change(change->change.value).text);
            free_from = middle + LABEL_WIDTH;
        }
    }
}

static void add_fit(struct buffer *out, const struct series_trend *trend, struct frame frame)
{
    buffer_add_text(out, "<path class=\"fit\" d=\"");
    for (size_t i = 0; i < trend->pieces.count; i++) {
        const struct trend_piece *piece = &trend->pieces.items[i];
        buffer_printf(out, "M%.1f %.1fL%.1f %.1f", x_of(frame, (double)piece->first),
                      y_of(frame, piece->first_level), x_of(frame, (double)piece->last),
                      y_of(frame, piece->last_level));
    }
    buffer_add_text(out, "\"/>");
}

void trend_add_plot(struct buffer *out, const struct series_trend *trend)
{
    struct frame frame = frame_of(trend);
    size_t runs = trend->points.values.count;
    buffer_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Trend of %zu run%s\">",
                  WIDTH, HEIGHT, runs, plural(runs));
    add_axes(out, trend, frame);
    add_changes(out, trend, frame);
    add_environments(out, &trend->points.new_environments, frame);
    add_values(out, &trend->points.values, frame);
    add_fit(out, trend, frame);
    buffer_add_text(out, "</svg>");
}
