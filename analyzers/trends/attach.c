/* The trends that lead up to one run, kept in its result so that its report needs no history. */
#include "analyzers/trends/trends.h"
#include "base/dates.h"

#include <stdlib.h>

enum { MOST_RUNS = 365 };

/* For each series, its case in the result or NULL. The caller frees the array. */
static struct case_result **match_cases(struct result *result, const struct series_set *set)
{
    json_t *places = json_object();
    for (size_t i = 0; i < result->cases.count; i++)
        json_set_whole(places, or_empty(result->cases.items[i].entry.id), (double)i);
    struct case_result **cases = xcalloc(set->series.count, sizeof(struct case_result *));
    for (size_t i = 0; i < set->series.count; i++) {
        int place = json_int_or(places, set->series.items[i].name, -1);
        cases[i] = place >= 0 ? &result->cases.items[place] : NULL;
    }
    json_decref(places);
    return cases;
}

/* The run may be in the history already, and so may later ones. */
static void end_with_run(struct dated_series *dated, const struct case_result *judged,
                         int64_t started_s)
{
    while (dated->count > 0 && dated->values[dated->count - 1].time_s > started_s)
        dated->count--;
    const struct metric_summary *summary = judged && judged->verdict != VERDICT_ERROR
                                               ? side_summary(&judged->side, dated->metric)
                                               : NULL;
    bool is_held = dated->count > 0 && dated->values[dated->count - 1].time_s == started_s;
    if (summary && !is_held) {
        dated->values = xreallocarray(dated->values, dated->count + 1, sizeof *dated->values);
        dated->values[dated->count++] =
            (struct dated_value){.time_s = started_s,
                                 .value = summary->median,
                                 .commit = "",
                                 .environment = "",
                                 .disturbance = judged->disturbance.value,
                                 .workload = workload_number(&judged->side.workload)};
    }
    /* The config may have put the metric's direction right since the history last saw it. */
    if (summary)
        dated->metric = summary->metric;
    size_t dropped = dated->count - MIN(dated->count, MOST_RUNS);
    dated->count -= dropped;
    memmove(dated->values, dated->values + dropped, dated->count * sizeof *dated->values);
}

/* Keep those seen in the result's own cases, and name these by id. */
static void keep_own_events(struct trends *trends, struct case_result *const *cases)
{
    size_t kept = 0;
    for (size_t i = 0; i < trends->events.count; i++) {
        struct trend_event event = trends->events.items[i];
        for (size_t j = 0; j < event.positions.count; j++) {
            const struct case_result *judged = cases[(size_t)event.positions.items[j]];
            if (judged)
                add_line(&event.cases, "%s", or_empty(judged->entry.id));
        }
        event.positions.count = 0;
        if (event.cases.count > 0)
            trends->events.items[kept++] = event;
        else
            record_release(&trend_event_record, &event);
    }
    trends->events.count = kept;
}

/* The keys of `devices` are those of the result's cases. */
static void keep_own_devices(struct trends *trends, const json_t *devices)
{
    size_t kept = 0;
    for (size_t i = 0; i < trends->noisy_devices.count; i++) {
        struct noisy_device noisy = trends->noisy_devices.items[i];
        if (json_has(devices, noisy.device))
            trends->noisy_devices.items[kept++] = noisy;
        else
            record_release(&noisy_device_record, &noisy);
    }
    trends->noisy_devices.count = kept;
}

void trends_attach(struct result *result, struct series_set *set)
{
    for (size_t i = 0; i < result->cases.count; i++)
        views_drop_trends(result->cases.items[i].side.views);
    struct case_result **cases = match_cases(result, set);
    int64_t started_s = INT64_MAX;
    date_parse(span_of(or_empty(result->run.started)), &started_s, &(struct error){0});
    for (size_t i = 0; i < set->series.count; i++)
        end_with_run(&set->series.items[i], cases[i], started_s);

    /* Other cases stay in the set, as witnesses of what caused a change. */
    struct trends *trends = xmalloc(sizeof *trends);
    *trends = trends_find(set, USUAL_TREND_LIMITS);
    json_t *devices = json_object();
    for (size_t i = 0; i < set->series.count; i++) {
        struct series_trend *trend = &trends->series.items[i];
        if (cases[i] && trend->runs > 0) {
            trend_keep_points(trend, &set->series.items[i]);
            views_add_trend(&cases[i]->side.views, trend);
            json_set_flag(devices, trend->points.device, true);
        }
    }
    records_release(&series_trend_record, &trends->series);
    keep_own_events(trends, cases);
    keep_own_devices(trends, devices);
    record_free(&trends_record, result->trends);
    result->trends = trends;
    json_decref(devices);
    free(cases);
}
