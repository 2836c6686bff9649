/* Gathers what trends_attach() left in a result and its views, and draws it. */
#include "reports/history/trend_report.h"

#include <stdlib.h>

/* About 1 MB of a report. */
enum { MOST_OTHER_PLOTS = 240 };

/* A metric's key holds no line break. The caller frees it. */
static char *series_name(const char *id, const struct metric *metric)
{
    return xprintf("%s\n%s", metric->key, or_empty(id));
}

/* A report may hold only some of the run's cases, and so only some of its events. */
static void add_event(struct trends *shown, const struct trend_event *event,
                      const json_t *positions)
{
    series found = {0};
    for (size_t i = 0; i < event->cases.count; i++) {
        char *name = series_name(event->cases.items[i], event->metric);
        if (json_has(positions, name))
            *vector_push(&found) = json_number(positions, name);
        free(name);
    }
    if (found.count == 0)
        return;
    struct trend_event *borrowed = vector_push(&shown->events);
    *borrowed = *event;
    borrowed->positions = found;
}

void trend_add_section(struct buffer *out, const struct result *result)
{
    /* It borrows from the result's, and owns only its series and its events' positions. */
    struct trends shown = {0};
    json_t *positions = json_object();
    for (size_t i = 0, next = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        views_read_trends(judged->side.views, &shown.series);
        for (; next < shown.series.count; next++) {
            char *name = series_name(judged->entry.id, shown.series.items[next].metric);
            json_set_whole(positions, name, (double)next);
            free(name);
        }
    }
    if (result->trends) {
        shown.noisy_devices = result->trends->noisy_devices;
        for (size_t i = 0; i < result->trends->events.count; i++)
            add_event(&shown, &result->trends->events.items[i], positions);
    }
    if (shown.series.count > 0) {
        buffer_add_text(out, "<section class=\"trends\" id=\"trends\">\n");
        trend_add_body(out, &shown, MOST_OTHER_PLOTS);
        buffer_add_text(out, "</section>\n");
    }
    for (size_t i = 0; i < shown.events.count; i++)
        free(shown.events.items[i].positions.items);
    free(shown.events.items);
    records_release(&series_trend_record, &shown.series);
    json_decref(positions);
}
