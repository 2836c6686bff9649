/* Noisy devices, then each event with a few of its plots, then every other series. */
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"
#include "reports/wording.h"

/* These keep the page within about 5 MB. */
enum { MOST_EVENTS = 100, PLOTS_FOR_ONE = 3, MOST_OTHER_PLOTS = 1000 };

static const char trend_style[] =
    "header { --tone: var(--accent); }\n"
    ".code { --tone: var(--bad); } .environment, .device { --tone: var(--doubt); }\n"
    "section p { margin: .1rem 0; } figcaption { overflow-wrap: anywhere; }\n"
    "svg rect { fill: var(--tone); opacity: .45; } svg rect.creep { opacity: .1; }\n"
    "rect.environment, rect.device { --tone: #f5a700; opacity: .8; }\n"
    ".values { stroke: var(--quiet); stroke-width: 1.3; stroke-linecap: round; opacity: .7; }\n"
    ".few { stroke-width: 4; } .fit { stroke: var(--accent); stroke-width: 2; }\n"
    ".setting { stroke: var(--ink); stroke-dasharray: 3 3; }\n";

struct page {
    struct buffer *out;
    const json_t *found; /* one for each series of the set */
    const struct series_set *set;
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

static void open_section(struct buffer *out, const char *tone, const char *badge, const char *title)
{
    buffer_printf(out, "<section class=\"%s\"><h2><span class=\"badge\">%s</span>", tone, badge);
    wording_add_escaped(out, title);
    buffer_add_text(out, "</h2>");
}

static void add_noisy_device(const struct page *page, const json_t *device)
{
    open_section(page->out, "device", "noisy", json_text(device, "device"));
    add_phrase(page->out, "p", "Its ", trend_add_noise, device);
    buffer_add_text(page->out, "<div class=\"plots\">");
    for (size_t i = 0, shown = 0; i < page->set->series.count && shown < PLOTS_FOR_ONE; i++) {
        const struct dated_series *series = &page->set->series.items[i];
        if (json_text_is(device, "device", series->device) &&
            strcmp(series->metric, "latency_ns") == 0) {
            add_figure(page, i);
            shown++;
        }
    }
    buffer_add_text(page->out, "</div></section>\n");
}

static void add_event(const struct page *page, const json_t *event)
{
    const json_t *members = json_object_get(event, "series");
    size_t count = json_array_size(members);
    open_section(page->out, json_text(event, "cause"), json_text(event, "kind"),
                 json_text(event, count > 1 ? "subject" : "case"));
    add_phrase(page->out, "p", "", trend_add_size, event);
    add_phrase(page->out, "p class=\"quiet\"", "When: ", trend_add_range, event);
    add_phrase(page->out, "p class=\"quiet\"", "Cause: ", trend_add_cause, event);
    if (count > 1)
        buffer_printf(page->out, "<p class=\"quiet\">Seen in %zu cases</p>", count);
    buffer_add_text(page->out, "<div class=\"plots\">");
    for (size_t i = 0; i < MIN(count, PLOTS_FOR_ONE); i++)
        add_figure(page, (size_t)json_integer_value(json_array_get(members, i)));
    buffer_add_text(page->out, "</div></section>\n");
}

static void add_all_series(const struct page *page)
{
    json_t *metrics = json_pack("{s:[]}", "latency_ns"), *members;
    for (size_t i = 0; i < page->set->series.count; i++)
        json_array_append_new(json_member_array(metrics, page->set->series.items[i].metric),
                              json_integer((json_int_t)i));
    size_t shown = 0;
    const char *metric;
    buffer_add_text(page->out, "<section><h2>All series</h2>");
    json_object_foreach (metrics, metric, members) {
        if (json_array_size(members) == 0 || shown == MOST_OTHER_PLOTS)
            continue;
        buffer_add_text(page->out, shown == 0 ? "<details open>" : "<details>");
        html_element(page->out, "summary", metric);
        buffer_add_text(page->out, "<div class=\"plots\">");
        for (size_t i = 0; i < json_array_size(members) && shown < MOST_OTHER_PLOTS; i++, shown++)
            add_figure(page, (size_t)json_integer_value(json_array_get(members, i)));
        buffer_add_text(page->out, "</div></details>\n");
    }
    if (shown < page->set->series.count)
        buffer_printf(page->out, "<p>%zu more are left out; choose with --filter or --metric.</p>",
                      page->set->series.count - shown);
    buffer_add_text(page->out, "</section>\n");
    json_decref(metrics);
}

void trend_render_page(struct buffer *out, const json_t *trends, const struct series_set *set)
{
    const struct page page = {.out = out, .found = json_object_get(trends, "series"), .set = set};
    const json_t *events = json_object_get(trends, "events"),
                 *noisy = json_object_get(trends, "noisy_devices");
    buffer_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'\">\n"
        "<title>Trends: perfgate</title>\n<style>\n%s%s</style>\n</head>\n<body>\n<header>",
        html_style, trend_style);
    add_phrase(out, "h1", "", trend_add_counts, trends);
    buffer_add_text(out,
                    "<p>Newest first. Dots are runs, and the line is their level. A band spans "
                    "a change: red for the code, amber for the device or its environment. A "
                    "dashed line is a new environment.</p></header>\n<main>\n");
    for (size_t i = 0; i < MIN(json_array_size(noisy), MOST_EVENTS); i++)
        add_noisy_device(&page, json_array_get(noisy, i));
    for (size_t i = 0; i < MIN(json_array_size(events), MOST_EVENTS); i++)
        add_event(&page, json_array_get(events, i));
    if (json_array_size(events) > MOST_EVENTS)
        buffer_printf(out, "<p>%zu older changes are left out; --json has all.</p>\n",
                      json_array_size(events) - MOST_EVENTS);
    add_all_series(&page);
    buffer_add_text(out, "</main>\n</body>\n</html>\n");
}
