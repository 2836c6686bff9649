/* The trends that lead up to one run, kept in its result so that its report needs no history. */
#include "analyzers/trends/trends.h"
#include "base/dates.h"

#include <math.h>

enum { MOST_RUNS = 365 };

/* The run may be in the history already, and so may later ones. */
static void end_with_run(struct dated_series *series, const json_t *result_case, int64_t started_s)
{
    while (series->count > 0 && series->values[series->count - 1].time_s > started_s)
        series->count--;
    const json_t *latency = json_at(result_case, "metrics.latency_ns.median");
    bool is_held = series->count > 0 && series->values[series->count - 1].time_s == started_s;
    if (latency && !is_held && !json_text_is(result_case, "verdict", "error")) {
        series->values = xreallocarray(series->values, series->count + 1, sizeof *series->values);
        series->values[series->count++] =
            (struct dated_value){started_s, json_number_value(latency), "", ""};
    }
    size_t dropped = series->count - MIN(series->count, MOST_RUNS);
    series->count -= dropped;
    memmove(series->values, series->values + dropped, series->count * sizeof *series->values);
}

static void add_points(json_t *trend, const struct dated_series *series)
{
    json_t *values = json_member_array(trend, "values"),
           *marks = json_member_array(trend, "new_environments");
    const char *known = NULL;
    for (size_t i = 0; i < series->count; i++) {
        const char *environment = series->values[i].environment;
        json_array_append_new(values, json_integer(llround(series->values[i].value)));
        if (*environment && known && environment != known)
            json_array_append_new(marks, json_integer((json_int_t)i));
        known = *environment ? environment : known;
    }
    json_set_text(trend, "device", series->device);
    json_set_whole(trend, "first_s", (double)series->values[0].time_s);
    json_set_whole(trend, "last_s", (double)series->values[series->count - 1].time_s);
}

/* Those seen in the result's own cases, which they name by id. */
static json_t *own_events(const json_t *events, const struct series_set *set, const json_t *cases)
{
    json_t *own = json_array(), *event, *position;
    size_t i, j;
    json_array_foreach (events, i, event) {
        json_array_foreach (json_object_get(event, "series"), j, position) {
            const char *id = set->series.items[json_integer_value(position)].name;
            if (json_has(cases, id))
                json_array_append_new(json_member_array(event, "cases"), json_string(id));
        }
        json_object_del(event, "series");
        if (json_has(event, "cases"))
            json_array_append(own, event);
    }
    return own;
}

void trends_attach(json_t *result, struct series_set *set)
{
    json_t *cases = json_object(), *devices = json_object(), *each;
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, each) {
        json_object_set(cases, json_text(each, "id"), each);
        json_object_del(json_object_get(each, "views"), "trend");
    }
    int64_t started_s = INT64_MAX;
    date_parse(span_of(json_text(result, "started")), &started_s, &(struct error){0});
    for (i = 0; i < set->series.count; i++)
        end_with_run(&set->series.items[i], json_object_get(cases, set->series.items[i].name),
                     started_s);

    /* Other cases stay in the set, as witnesses of what caused a change. */
    json_t *found = trends_find(set, USUAL_TREND_LIMITS), *noisy = json_array();
    json_array_foreach (json_object_get(found, "series"), i, each) {
        const struct dated_series *series = &set->series.items[i];
        if (!json_has(cases, series->name) || series->count == 0)
            continue;
        add_points(each, series);
        json_object_set(json_member_object(json_object_get(cases, series->name), "views"), "trend",
                        each);
        json_set_flag(devices, series->device, true);
    }
    json_array_foreach (json_object_get(found, "noisy_devices"), i, each) {
        if (json_has(devices, json_text(each, "device")))
            json_array_append(noisy, each);
    }
    json_object_set_new(result, "trends",
                        json_pack("{s:o,s:o}", "events",
                                  own_events(json_object_get(found, "events"), set, cases),
                                  "noisy_devices", noisy));
    json_decref(found);
    json_decref(devices);
    json_decref(cases);
}
