/* Noisy devices, then each event with a few of its plots, then every other series. */
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"

#include <stdlib.h>

enum { MOST_EVENTS = 100, PLOTS_FOR_ONE = 3, MOST_IN_THE_OPEN = 24 };

/* Releases the text. */
static void add_text(struct buffer *out, const char *tag, struct buffer *text)
{
    html_element(out, tag, buffer_text(text));
    buffer_release(text);
}

static void add_phrase(struct buffer *out, const char *tag, const char *lead,
                       void (*add)(struct buffer *out, const struct trend_event *event),
                       const struct trend_event *event)
{
    struct buffer text = {0};
    buffer_add_text(&text, lead);
    add(&text, event);
    add_text(out, tag, &text);
}

/* A declared unit may be too long for the axis, so the caption has it. */
static void add_captioned_plot(struct buffer *out, const struct series_trend *trend)
{
    const struct metric *metric = trend->metric;
    html_printf(out, "<figure><figcaption>%s", trend->id);
    if (metric->unit_kind == UNIT_OTHER && *metric->unit)
        html_printf(out, ", in %s", metric->unit);
    buffer_add_text(out, "</figcaption>");
    trend_add_plot(out, trend);
    buffer_add_text(out, "</figure>\n");
}

static void open_article(struct buffer *out, const char *tone, const char *badge, const char *title)
{
    html_printf(out, "<article class=\"%s\"><h3><span class=\"badge\">%s</span> %s</h3>", tone,
                badge, title);
}

static void add_noisy_device(struct buffer *out, const struct noisy_device *noisy,
                             const series_trend_list *all)
{
    open_article(out, "device", "noisy", noisy->device);
    struct buffer text = {0};
    buffer_add_text(&text, "Its ");
    trend_add_noise(&text, noisy);
    add_text(out, "p", &text);
    buffer_add_text(out, "<div class=\"series\">");
    for (size_t i = 0, shown = 0; i < all->count && shown < PLOTS_FOR_ONE; i++) {
        const struct series_trend *trend = &all->items[i];
        if (trend->metric == noisy->metric && same_text(trend->points.device, noisy->device)) {
            add_captioned_plot(out, trend);
            shown++;
        }
    }
    buffer_add_text(out, "</div></article>\n");
}

static void add_event(struct buffer *out, const struct trend_event *event,
                      const series_trend_list *all)
{
    size_t count = event->positions.count;
    open_article(out, change_cause_names[event->typical.cause],
                 change_kind_names[event->typical.kind], count > 1 ? event->subject : event->id);
    add_phrase(out, "p", "", trend_add_size, event);
    add_phrase(out, "p class=\"aside\"", "When: ", trend_add_range, event);
    add_phrase(out, "p class=\"aside\"", "Cause: ", trend_add_cause, event);
    for (size_t i = 0; i < event->typical.bisect.count; i++)
        html_printf(out, "<p class=\"aside\">%s: <code>%s</code></p>", i == 0 ? "Find it" : "Or",
                    event->typical.bisect.items[i]);
    if (count > 1)
        buffer_printf(out, "<p class=\"aside\">Seen in %zu cases</p>", count);
    buffer_add_text(out, "<div class=\"series\">");
    for (size_t i = 0; i < MIN(count, PLOTS_FOR_ONE); i++)
        add_captioned_plot(out, &all->items[(size_t)event->positions.items[i]]);
    buffer_add_text(out, "</div></article>\n");
}

static int leading_metrics_first(const void *left, const void *right)
{
    const struct series_trend *a = *(const struct series_trend *const *)left,
                              *b = *(const struct series_trend *const *)right;
    int order = ORDER_OF(metric_leads(b->metric), metric_leads(a->metric));
    order = order ? order : ORDER_OF(b->metric->is_declared, a->metric->is_declared);
    order = order ? order : strcmp(a->metric->key, b->metric->key);
    order = order ? order : ORDER_OF(a->metric->better, b->metric->better);
    return order ? order : ORDER_OF(a, b);
}

static void add_all_series(struct buffer *out, const series_trend_list *all, size_t most_plots)
{
    VECTOR(const struct series_trend *) sorted = {0};
    for (size_t i = 0; i < all->count; i++)
        *vector_push(&sorted) = &all->items[i];
    vector_sort(&sorted, leading_metrics_first);
    size_t shown = MIN(sorted.count, most_plots);
    buffer_add_text(out, "<article><h3>All series</h3>");
    for (size_t i = 0; i < shown;) {
        const struct metric *metric = sorted.items[i]->metric;
        bool opens = all->count <= MOST_IN_THE_OPEN && (i == 0 || metric_leads(metric));
        html_printf(out, "<details%s><summary>%s%s</summary><div class=\"series\">",
                    opens ? " open" : "", trend_metric_name(metric),
                    metric->better == HIGHER_IS_BETTER ? ", where higher is better" : "");
        for (; i < shown && sorted.items[i]->metric == metric; i++)
            add_captioned_plot(out, sorted.items[i]);
        buffer_add_text(out, "</div></details>\n");
    }
    if (shown < all->count)
        buffer_printf(out, "<p>%zu more are left out; choose with 'perfgate history --filter'.</p>",
                      all->count - shown);
    buffer_add_text(out, "</article>\n");
    free(sorted.items);
}

void trend_add_body(struct buffer *out, const struct trends *trends, size_t most_other_plots)
{
    html_printf(out, "<h2>Trends: %s</h2>", trend_counts(trends).text);
    buffer_add_text(
        out,
        "<p class=\"aside\">Newest first. Dots are runs, and the line is their level. A band spans "
        "a change: red for the code, amber for the device or its environment. A "
        "dashed line is a new environment.</p>\n");
    for (size_t i = 0; i < MIN(trends->noisy_devices.count, MOST_EVENTS); i++)
        add_noisy_device(out, &trends->noisy_devices.items[i], &trends->series);
    for (size_t i = 0; i < MIN(trends->events.count, MOST_EVENTS); i++)
        add_event(out, &trends->events.items[i], &trends->series);
    if (trends->events.count > MOST_EVENTS)
        buffer_printf(out, "<p>%zu older changes are left out; --json has all.</p>\n",
                      trends->events.count - MOST_EVENTS);
    add_all_series(out, &trends->series, most_other_plots);
}
