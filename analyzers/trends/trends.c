/* Writes the studies down, and joins the shifts that are one event seen in several series. */
#include "analyzers/trends/trends.h"

#include "analyzers/trends/study.h"
#include "base/dates.h"

#include <math.h>
#include <stdlib.h>

static const char *const cause_names[] = {
    [CAUSE_CODE] = "code", [CAUSE_ENVIRONMENT] = "environment", [CAUSE_DEVICE] = "device"};

struct sighting {
    const struct dated_series *series;
    const struct shift *shift;
    size_t position; /* of the series */
    int64_t from_s, to_s;
};

static json_t *describe_moment(const struct dated_series *series, size_t index)
{
    json_t *moment = json_object();
    json_set_whole(moment, "index", (double)index);
    json_set_text(moment, "time", format_moment(series->values[index].time_s).text);
    if (*series->values[index].commit)
        json_set_text(moment, "commit", series->values[index].commit);
    return moment;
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

static json_t *describe_new_environment(const struct dated_series *series, size_t index)
{
    size_t earlier = index - 1;
    while (!*series->values[earlier].environment)
        earlier--;
    json_t *old = json_loads(series->values[earlier].environment, 0, NULL),
           *new = json_loads(series->values[index].environment, 0, NULL),
           *differences = json_object();
    add_differences(differences, new, old, new);
    add_differences(differences, old, old, new);
    json_decref(old);
    json_decref(new);
    return differences;
}

static json_t *describe_shift(const struct dated_series *series, const struct shift *shift)
{
    json_t *change = json_object();
    json_set_text(change, "kind", shift->is_creep ? "creep" : "step");
    json_set_text(change, "cause", cause_names[shift->cause]);
    json_set_real(change, "before", shift->before);
    json_set_real(change, "after", shift->after);
    json_set_real(change, "change", (shift->after - shift->before) / fabs(shift->before));
    size_t index = shift->cause == CAUSE_ENVIRONMENT ? shift->new_environment : shift->index;
    json_object_set_new(change, "at", describe_moment(series, index));
    json_object_set_new(change, "from", describe_moment(series, shift->from));
    json_object_set_new(change, "to", describe_moment(series, shift->to));
    if (shift->new_environment)
        json_object_set_new(change, "environment",
                            describe_new_environment(series, shift->new_environment));
    return change;
}

static json_t *describe_series(const struct study *study)
{
    const struct dated_series *series = study->series;
    json_t *entry = json_object();
    json_set_text(entry, "case", series->name);
    json_set_text(entry, "metric", series->metric);
    json_set_whole(entry, "runs", (double)series->count);
    json_set_real(entry, "noise", study->noise);
    json_t *pieces = json_member_array(entry, "pieces"),
           *changes = json_member_array(entry, "changes");
    for (size_t i = 0; i < study->pieces.count; i++) {
        const struct piece *piece = &study->pieces.items[i];
        json_t *row = json_append_object(pieces);
        json_set_whole(row, "first", (double)piece->first);
        json_set_whole(row, "last", (double)(piece->end - 1));
        json_set_real(row, "first_level", piece->first_level);
        json_set_real(row, "last_level", piece->last_level);
    }
    for (size_t i = 0; i < study->shifts.count; i++)
        json_array_append_new(changes, describe_shift(series, &study->shifts.items[i]));
    return entry;
}

static int kind_of(const struct shift *shift)
{
    return (int)shift->cause * 4 + shift->is_creep * 2 + (shift->after > shift->before);
}

static int compare_kinds(const struct sighting *a, const struct sighting *b)
{
    int order = ORDER_OF(kind_of(a->shift), kind_of(b->shift));
    order = order ? order : strcmp(a->series->metric, b->series->metric);
    if (order)
        return order;
    return a->shift->cause == CAUSE_CODE ? strcmp(a->series->subject, b->series->subject)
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
static json_t *describe_event(struct sighting *sightings, size_t count)
{
    sort_items(sightings, count, sizeof *sightings, by_start);
    const struct sighting *lead = &sightings[count / 2];
    while (lead > sightings && lead[-1].series->values[lead[-1].shift->index].time_s ==
                                   lead->series->values[lead->shift->index].time_s)
        lead--;
    json_t *event = describe_shift(lead->series, lead->shift);
    json_set_text(event, "case", lead->series->name);
    json_set_text(event, "metric", lead->series->metric);
    json_set_text(event, "subject",
                  lead->shift->cause == CAUSE_CODE ? lead->series->subject : lead->series->device);
    json_set_whole(event, "time_s", (double)lead->to_s);
    json_t *members = json_member_array(event, "series");
    json_array_append_new(members, json_integer((json_int_t)lead->position));
    for (size_t i = 0; i < count; i++) {
        bool is_new = sightings[i].position != lead->position;
        for (size_t j = 0; j < i && lead->shift->is_creep; j++)
            is_new &= sightings[j].position != sightings[i].position;
        if (is_new)
            json_array_append_new(members, json_integer((json_int_t)sightings[i].position));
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

static json_t *describe_events(const struct study *studies, size_t count)
{
    VECTOR(struct sighting) all = {0};
    for (size_t i = 0; i < count; i++) {
        const struct dated_series *series = studies[i].series;
        for (size_t j = 0; j < studies[i].shifts.count; j++) {
            const struct shift *shift = &studies[i].shifts.items[j];
            *vector_push(&all) = (struct sighting){.series = series,
                                                   .shift = shift,
                                                   .position = i,
                                                   .from_s = series->values[shift->from].time_s,
                                                   .to_s = series->values[shift->to].time_s};
        }
    }
    vector_sort(&all, by_kind_and_time);
    json_t *events = json_array();
    for (size_t first = 0, end = 1; first < all.count; first = end++) {
        while (end < all.count && is_same_event(all.items + first, end - first, &all.items[end]))
            end++;
        json_array_append_new(events, describe_event(all.items + first, end - first));
    }
    json_sort_descending(events, "time_s");
    free(all.items);
    return events;
}

json_t *trends_find(const struct series_set *set, struct trend_limits limits)
{
    size_t count = set->series.count;
    struct study *studies = xcalloc(count, sizeof *studies);
    for (size_t i = 0; i < count; i++)
        study_init(&studies[i], &set->series.items[i], limits);
    studies_assign_causes(studies, count);

    json_t *trends = json_pack("{s:i,s:o,s:o,s:[]}", "format_version", TRENDS_FORMAT_VERSION,
                               "events", describe_events(studies, count), "noisy_devices",
                               studies_noisy_devices(studies, count), "series");
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(json_object_get(trends, "series"), describe_series(&studies[i]));
        study_release(&studies[i]);
    }
    free(studies);
    return trends;
}
