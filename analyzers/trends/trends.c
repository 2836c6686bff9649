/* Writes the studies down, and joins the shifts that are one event seen in several series. */
#include "analyzers/trends/trends.h"

#include "analyzers/trends/study.h"
#include "base/dates.h"

#include <math.h>
#include <stdlib.h>

/* A shift, and the series in which it was seen. */
struct sighting {
    const struct dated_series *series;
    const struct shift *shift;
    size_t position; /* of the series */
    int64_t from_s, to_s;
};

static struct trend_run describe_run(const struct dated_series *dated, size_t index)
{
    struct trend_run run = {.index = index};
    set_text(&run.time, format_moment(dated->values[index].time_s).text);
    if (*dated->values[index].commit)
        set_text(&run.commit, dated->values[index].commit);
    return run;
}

static void add_differences(json_t *differences, json_t *keys, const json_t *old, const json_t *new)
{
    const char *key;
    json_t *ignored;
    json_object_foreach (keys, key, ignored) {
        json_t *was = json_object_get(old, key), *is = json_object_get(new, key);
        if (!json_equal(was, is))
            json_object_set_new(differences, key, json_pack("{s:O?,s:O?}", "old", was, "new", is));
    }
}

static json_t *describe_new_environment(const struct dated_series *dated, size_t index)
{
    size_t earlier = index - 1;
    while (!*dated->values[earlier].environment)
        earlier--;
    json_t *old = json_loads(dated->values[earlier].environment, 0, NULL),
           *new = json_loads(dated->values[index].environment, 0, NULL),
           *differences = json_object();
    add_differences(differences, new, old, new);
    add_differences(differences, old, old, new);
    json_decref(old);
    json_decref(new);
    return differences;
}

static struct trend_change describe_shift(const struct dated_series *dated,
                                          const struct shift *shift)
{
    size_t at = shift->cause == CAUSED_BY_ENVIRONMENT ? shift->new_environment : shift->index;
    struct trend_change change = {
        .kind = shift->is_creep ? CHANGE_CREEP : CHANGE_STEP,
        .cause = shift->cause,
        .same_workload = shift->same_workload,
        .disturbance = shift->disturbance,
        .before = shift->before,
        .after = shift->after,
        .change = optional_of((shift->after - shift->before) / fabs(shift->before)),
        .at = describe_run(dated, at),
        .from = describe_run(dated, shift->from),
        .to = describe_run(dated, shift->to)};
    /* Of a count of operators, or a value imported by name alone, no better way is known. */
    if (dated->metric->gating != NEVER_GATED)
        change.regressed = tristate_of(metric_is_worse(dated->metric, shift->after, shift->before));
    if (shift->new_environment)
        change.environment = describe_new_environment(dated, shift->new_environment);
    return change;
}

static struct series_trend describe_series(const struct study *study)
{
    const struct dated_series *dated = study->series;
    struct series_trend trend = {
        .metric = dated->metric, .runs = dated->count, .noise = study->noise};
    set_text(&trend.id, dated->name);
    for (size_t i = 0; i < study->pieces.count; i++) {
        const struct piece *piece = &study->pieces.items[i];
        *vector_push(&trend.pieces) = (struct trend_piece){.first = piece->first,
                                                           .last = piece->end - 1,
                                                           .first_level = piece->first_level,
                                                           .last_level = piece->last_level};
    }
    for (size_t i = 0; i < study->shifts.count; i++)
        *vector_push(&trend.changes) = describe_shift(dated, &study->shifts.items[i]);
    return trend;
}

static int kind_of(const struct shift *shift)
{
    return (int)shift->cause * 4 + shift->is_creep * 2 + (shift->after > shift->before);
}

static int compare_kinds(const struct sighting *a, const struct sighting *b)
{
    int order = ORDER_OF(kind_of(a->shift), kind_of(b->shift));
    order = order ? order : strcmp(a->series->metric->key, b->series->metric->key);
    order = order ? order : ORDER_OF(a->series->metric->better, b->series->metric->better);
    if (order)
        return order;
    return a->shift->cause == CAUSED_BY_CODE ? strcmp(a->series->subject, b->series->subject)
                                             : strcmp(a->series->device, b->series->device);
}

static int by_kind_and_time(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    int order = compare_kinds(a, b);
    order = order ? order : ORDER_OF(a->from_s, b->from_s);
    return order ? order : ORDER_OF(a->position, b->position);
}

static int by_start(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    int order = ORDER_OF(a->series->values[a->shift->index].time_s,
                         b->series->values[b->shift->index].time_s);
    order = order ? order : ORDER_OF(a->to_s - a->from_s, b->to_s - b->from_s);
    return order ? order : ORDER_OF(a->position, b->position);
}

/* The sighting in the middle speaks for all, so that one which is a run off misleads no one. */
static struct trend_event describe_event(struct sighting *sightings, size_t count)
{
    sort_items(sightings, count, sizeof *sightings, by_start);
    const struct sighting *lead = &sightings[count / 2];
    while (lead > sightings && lead[-1].series->values[lead[-1].shift->index].time_s ==
                                   lead->series->values[lead->shift->index].time_s)
        lead--;
    struct trend_event event = {.typical = describe_shift(lead->series, lead->shift),
                                .metric = lead->series->metric,
                                .time_s = (double)lead->to_s};
    bisection_add_commands(&event.typical.bisect, lead->series, &event.typical);
    set_text(&event.id, lead->series->name);
    set_text(&event.subject,
             lead->shift->cause == CAUSED_BY_CODE ? lead->series->subject : lead->series->device);
    *vector_push(&event.positions) = (double)lead->position;
    for (size_t i = 0; i < count; i++) {
        bool is_new = sightings[i].position != lead->position;
        for (size_t j = 0; j < i && lead->shift->is_creep; j++)
            is_new &= sightings[j].position != sightings[i].position;
        if (is_new)
            *vector_push(&event.positions) = (double)sightings[i].position;
    }
    return event;
}

static bool is_same_event(const struct sighting *first, size_t count, const struct sighting *next)
{
    int64_t last_s = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        /* A step may cut one creep in two. */
        if (first[i].position == next->position && !next->shift->is_creep)
            return false;
        last_s = MAX(last_s, first[i].to_s);
    }
    return compare_kinds(first, next) == 0 && next->from_s < last_s;
}

static int newest_first(const void *left, const void *right)
{
    const struct trend_event *a = left, *b = right;
    int order = ORDER_OF(b->time_s, a->time_s);
    order = order ? order : ORDER_OF(a->typical.cause, b->typical.cause);
    order = order ? order : ORDER_OF(a->typical.kind, b->typical.kind);
    order = order ? order : strcmp(a->metric->key, b->metric->key);
    return order ? order : ORDER_OF(a->positions.items[0], b->positions.items[0]);
}

static void find_events(const struct study *studies, size_t count, struct trends *trends)
{
    VECTOR(struct sighting) all = {0};
    for (size_t i = 0; i < count; i++) {
        const struct dated_series *dated = studies[i].series;
        for (size_t j = 0; j < studies[i].shifts.count; j++) {
            const struct shift *shift = &studies[i].shifts.items[j];
            *vector_push(&all) = (struct sighting){.series = dated,
                                                   .shift = shift,
                                                   .position = i,
                                                   .from_s = dated->values[shift->from].time_s,
                                                   .to_s = dated->values[shift->to].time_s};
        }
    }
    vector_sort(&all, by_kind_and_time);
    for (size_t first = 0, end = 1; first < all.count; first = end++) {
        while (end < all.count && is_same_event(all.items + first, end - first, &all.items[end]))
            end++;
        *vector_push(&trends->events) = describe_event(all.items + first, end - first);
    }
    vector_sort(&trends->events, newest_first);
    free(all.items);
}

struct trends trends_find(const struct series_set *set, struct trend_limits limits)
{
    size_t count = set->series.count;
    struct study *studies = xcalloc(count, sizeof *studies);
    for (size_t i = 0; i < count; i++)
        study_init(&studies[i], &set->series.items[i], limits);
    studies_assign_causes(studies, count);

    struct trends trends = {0};
    find_events(studies, count, &trends);
    studies_find_noisy_devices(studies, count, &trends);
    for (size_t i = 0; i < count; i++) {
        *vector_push(&trends.series) = describe_series(&studies[i]);
        study_release(&studies[i]);
    }
    free(studies);
    return trends;
}

void trend_keep_points(struct series_trend *trend, const struct dated_series *dated)
{
    struct trend_points *points = &trend->points;
    const char *known = NULL;
    for (size_t i = 0; i < dated->count; i++) {
        *vector_push(&points->values) = dated->values[i].value;
        if (dated_value_changes_environment(&dated->values[i], &known))
            *vector_push(&points->new_environments) = (double)i;
    }
    set_text(&points->device, dated->device);
    points->first_s = (double)dated->values[0].time_s;
    points->last_s = (double)dated->values[dated->count - 1].time_s;
}
