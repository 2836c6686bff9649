/* Noisy devices, then each event with a few of its plots, then every other series. */
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"

enum { MOST_EVENTS = 100, PLOTS_FOR_ONE = 3, MOST_IN_THE_OPEN = 24 };

struct page {
    struct buffer *out;
    const json_t *found; /* one for each series of the set */
    const struct series_set *set;
    size_t most_other_plots;
};

static void add_phrase(struct buffer *out, const char *tag, const char *lead,
                       void (*add)(struct buffer *out, const json_t *item), const json_t *item)
{
    struct buffer text = {0};
    buffer_add_text(&text, lead);
    add(&text, item);
    html_element(out, tag, buffer_text(&text));
    buffer_release(&text);
}

static void add_figure(const struct page *page, size_t position)
{
    const json_t *found = json_array_get(page->found, position);
    buffer_add_text(page->out, "<figure>");
    html_element(page->out, "figcaption", json_text(found, "case"));
    trend_add_plot(page->out, &page->set->series.items[position], found);
    buffer_add_text(page->out, "</figure>\n");
}

static void open_article(struct buffer *out, const char *tone, const char *badge, const char *title)
{
    html_printf(out, "<article class=\"%s\"><h3><span class=\"badge\">%s</span> %s</h3>", tone,
                badge, title);
}

static void add_noisy_device(const struct page *page, const json_t *device)
{
    open_article(page->out, "device", "noisy", json_text(device, "device"));
    add_phrase(page->out, "p", "Its ", trend_add_noise, device);
    buffer_add_text(page->out, "<div class=\"series\">");
    for (size_t i = 0, shown = 0; i < page->set->series.count && shown < PLOTS_FOR_ONE; i++) {
        const struct dated_series *series = &page->set->series.items[i];
        if (json_text_is(device, "device", series->device) &&
            strcmp(series->metric, "latency_ns") == 0) {
            add_figure(page, i);
            shown++;
        }
    }
    buffer_add_text(page->out, "</div></article>\n");
}

static void add_event(const struct page *page, const json_t *event)
{
    const json_t *members = json_object_get(event, "series");
    size_t count = json_array_size(members);
    open_article(page->out, trend_cause(event), trend_kind(event),
                 json_text(event, count > 1 ? "subject" : "case"));
    add_phrase(page->out, "p", "", trend_add_size, event);
    add_phrase(page->out, "p class=\"aside\"", "When: ", trend_add_range, event);
    add_phrase(page->out, "p class=\"aside\"", "Cause: ", trend_add_cause, event);
    if (count > 1)
        buffer_printf(page->out, "<p class=\"aside\">Seen in %zu cases</p>", count);
    buffer_add_text(page->out, "<div class=\"series\">");
    for (size_t i = 0; i < MIN(count, PLOTS_FOR_ONE); i++)
        add_figure(page, (size_t)json_integer_value(json_array_get(members, i)));
    buffer_add_text(page->out, "</div></article>\n");
}

static void add_all_series(const struct page *page, bool opens)
{
    json_t *metrics = json_pack("{s:[]}", "latency_ns"), *members;
    for (size_t i = 0; i < page->set->series.count; i++)
        json_array_append_new(json_member_array(metrics, page->set->series.items[i].metric),
                              json_integer((json_int_t)i));
    size_t shown = 0;
    const char *metric;
    buffer_add_text(page->out, "<article><h3>All series</h3>");
    json_object_foreach (metrics, metric, members) {
        if (json_array_size(members) == 0 || shown == page->most_other_plots)
            continue;
        buffer_add_text(page->out, shown == 0 && opens ? "<details open>" : "<details>");
        html_element(page->out, "summary", metric);
        buffer_add_text(page->out, "<div class=\"series\">");
        for (size_t i = 0; i < json_array_size(members) && shown < page->most_other_plots;
             i++, shown++)
            add_figure(page, (size_t)json_integer_value(json_array_get(members, i)));
        buffer_add_text(page->out, "</div></details>\n");
    }
    if (shown < page->set->series.count)
        buffer_printf(page->out,
                      "<p>%zu more are left out; choose with 'perfgate history --filter'.</p>",
                      page->set->series.count - shown);
    buffer_add_text(page->out, "</article>\n");
    json_decref(metrics);
}

void trend_add_body(struct buffer *out, const json_t *trends, const struct series_set *set,
                    size_t most_other_plots)
{
    const struct page page = {out, json_object_get(trends, "series"), set, most_other_plots};
    const json_t *events = json_object_get(trends, "events"),
                 *noisy = json_object_get(trends, "noisy_devices");
    add_phrase(out, "h2", "Trends: ", trend_add_counts, trends);
    buffer_add_text(
        out,
        "<p class=\"aside\">Newest first. Dots are runs, and the line is their level. A band spans "
        "a change: red for the code, amber for the device or its environment. A "
        "dashed line is a new environment.</p>\n");
    for (size_t i = 0; i < MIN(json_array_size(noisy), MOST_EVENTS); i++)
        add_noisy_device(&page, json_array_get(noisy, i));
    for (size_t i = 0; i < MIN(json_array_size(events), MOST_EVENTS); i++)
        add_event(&page, json_array_get(events, i));
    if (json_array_size(events) > MOST_EVENTS)
        buffer_printf(out, "<p>%zu older changes are left out; --json has all.</p>\n",
                      json_array_size(events) - MOST_EVENTS);
    add_all_series(&page, set->series.count <= MOST_IN_THE_OPEN);
}
