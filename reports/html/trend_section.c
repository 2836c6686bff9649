/* Turns what trends_attach() left in a result back into series, and draws them. */
#include "reports/history/trend_report.h"

#include <stdlib.h>

/* About 1 MB of a report. */
enum { MOST_OTHER_PLOTS = 240 };

static void add_series(struct series_set *set, const char *id, const json_t *trend)
{
    /* A plot asks only where the environment changed. */
    static const char *const environments[] = {"one", "other"};
    const json_t *values = json_object_get(trend, "values"),
                 *marks = json_object_get(trend, "new_environments");
    struct dated_series *series = vector_push(&set->series);
    *series = (struct dated_series){.name = id,
                                    .metric = "latency_ns",
                                    .device = json_text(trend, "device"),
                                    .count = json_array_size(values)};
    series->values = xcalloc(series->count, sizeof *series->values);
    for (size_t i = 0, passed = 0; i < series->count; i++) {
        passed += json_is_integer(json_array_get(marks, passed)) &&
                  (size_t)json_integer_value(json_array_get(marks, passed)) == i;
        series->values[i] = (struct dated_value){
            .time_s = json_integer_value(json_object_get(trend, i == 0 ? "first_s" : "last_s")),
            .value = json_number_value(json_array_get(values, i)),
            .environment = environments[passed % 2]};
    }
}

/* A report may hold only some of the run's cases. */
static json_t *events_among(const json_t *events, const json_t *positions)
{
    json_t *kept = json_array(), *event;
    size_t i;
    json_array_foreach (events, i, event) {
        const json_t *ids = json_object_get(event, "cases");
        json_t *copy = json_copy(event), *members = json_array();
        for (size_t j = 0; j < json_array_size(ids); j++)
            json_array_append(members, json_object_get(positions, json_text_at(ids, j)));
        if (json_array_size(members) > 0)
            json_array_append(kept, copy);
        json_object_set_new(copy, "series", members);
        json_decref(copy);
    }
    return kept;
}

void trend_add_section(struct buffer *out, const json_t *result)
{
    struct series_set set = {0};
    json_t *trends = json_object(), *positions = json_object(), *result_case;
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        json_t *trend = json_at(result_case, "views.trend");
        if (json_array_size(json_object_get(trend, "values")) == 0)
            continue;
        json_set_whole(positions, json_text(result_case, "id"), (double)set.series.count);
        json_array_append(json_member_array(trends, "series"), trend);
        add_series(&set, json_text(result_case, "id"), trend);
    }
    json_object_set_new(trends, "events",
                        events_among(json_at(result, "trends.events"), positions));
    json_copy_member(trends, json_object_get(result, "trends"), "noisy_devices");
    if (set.series.count > 0) {
        buffer_add_text(out, "<section class=\"trends\" id=\"trends\">\n");
        trend_add_body(out, trends, &set, MOST_OTHER_PLOTS);
        buffer_add_text(out, "</section>\n");
    }
    series_set_release(&set);
    json_decref(positions);
    json_decref(trends);
}
