#include "records/trends.h"

#include "records/declaration.h"

const char *const change_kind_names[] = {"step", "creep", NULL};
const char *const change_cause_names[] = {"code", "environment", "device", NULL};

static bool is_among(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* Trends never gate, so a change of an unknown kind or cause must not cost a whole result. */
static bool take_changes(const struct field *field, json_t *object, void *list, struct error *error)
{
    json_t *changes = json_object_get(object, field->key);
    for (size_t i = json_array_size(changes); i-- > 0;) {
        const json_t *change = json_array_get(changes, i);
        if (!is_among(change_kind_names, json_text(change, "kind")) ||
            !is_among(change_cause_names, json_text(change, "cause")))
            json_array_remove(changes, i);
    }
    const struct field plain = {.key = field->key, .kind = FIELD_LIST, .type = field->type};
    return field_take(&plain, object, list, error);
}

static void add_changes(const struct field *field, const void *list, json_t *object)
{
    const struct field plain = {
        .key = field->key, .kind = FIELD_LIST, .type = field->type, .presence = ALWAYS};
    field_add(&plain, list, object);
}

static void release_changes(const struct field *field, void *list)
{
    records_release(field->type, list);
}

static const struct field_codec known_changes = {take_changes, add_changes, release_changes};

static const struct field run_fields[] = {
    {FIELD(trend_run, index), .presence = ALWAYS},
    {FIELD(trend_run, time), .presence = ALWAYS},
    {FIELD(trend_run, commit)},
    {0},
};
static const struct record_type run_record = {RECORD(trend_run, run_fields)};

static const struct field change_fields[] = {
    {CHOICE(trend_change, kind, change_kind_names), .presence = ALWAYS},
    {CHOICE(trend_change, cause, change_cause_names), .presence = ALWAYS},
    {FIELD(trend_change, before), .presence = ALWAYS},
    {FIELD(trend_change, after), .presence = ALWAYS},
    {FIELD(trend_change, change)},
    {FIELD(trend_change, regressed)},
    {NESTED(trend_change, at, FIELD_RECORD, run_record), .presence = ALWAYS},
    {NESTED(trend_change, from, FIELD_RECORD, run_record), .presence = ALWAYS},
    {NESTED(trend_change, to, FIELD_RECORD, run_record), .presence = ALWAYS},
    {FIELD(trend_change, same_workload)},
    {FIELD(trend_change, disturbance)},
    {FIELD(trend_change, environment)},
    {FIELD(trend_change, bisect)},
    {0},
};
static const struct record_type change_record = {RECORD(trend_change, change_fields)};

static const struct field piece_fields[] = {
    {FIELD(trend_piece, first), .presence = ALWAYS},
    {FIELD(trend_piece, last), .presence = ALWAYS},
    {FIELD(trend_piece, first_level), .presence = ALWAYS},
    {FIELD(trend_piece, last_level), .presence = ALWAYS},
    {0},
};
static const struct record_type piece_record = {RECORD(trend_piece, piece_fields)};

static const struct field point_fields[] = {
    {FIELD(trend_points, values)}, {FIELD(trend_points, new_environments)},
    {FIELD(trend_points, device)}, {FIELD(trend_points, first_s)},
    {FIELD(trend_points, last_s)}, {0},
};
static const struct record_type points_record = {RECORD(trend_points, point_fields)};

static const struct field series_fields[] = {
    {FIELD_AS(series_trend, id, "case"), .presence = ALWAYS},
    {FIELD(series_trend, runs), .presence = ALWAYS},
    {FIELD(series_trend, noise), .presence = ALWAYS},
    {NESTED(series_trend, pieces, FIELD_LIST, piece_record), .presence = ALWAYS},
    {NESTED(series_trend, points, FIELD_INLINE, points_record)},
    {CODED(series_trend, metric, "metric", metric_codec)},
    {CODED(series_trend, changes, "changes", known_changes), .type = &change_record},
    {0},
};
const struct record_type series_trend_record = {RECORD(series_trend, series_fields)};

static const struct field event_fields[] = {
    {NESTED(trend_event, typical, FIELD_INLINE, change_record)},
    {FIELD_AS(trend_event, id, "case"), .presence = ALWAYS},
    {FIELD(trend_event, subject), .presence = ALWAYS},
    {FIELD(trend_event, time_s), .presence = ALWAYS},
    {FIELD_AS(trend_event, positions, "series")},
    {FIELD(trend_event, cases)},
    {CODED(trend_event, metric, "metric", metric_codec)},
    {0},
};
const struct record_type trend_event_record = {RECORD(trend_event, event_fields)};

static const struct field device_fields[] = {
    {FIELD(noisy_device, device), .presence = ALWAYS},
    {FIELD(noisy_device, since), .presence = ALWAYS},
    {FIELD(noisy_device, noise), .presence = ALWAYS},
    {FIELD(noisy_device, earlier_noise), .presence = ALWAYS},
    {FIELD(noisy_device, noisy_cases), .presence = ALWAYS},
    {FIELD(noisy_device, cases), .presence = ALWAYS},
    {CODED(noisy_device, metric, "metric", metric_codec)},
    {0},
};
const struct record_type noisy_device_record = {RECORD(noisy_device, device_fields)};

static const struct field trends_fields[] = {
    {NESTED(trends, noisy_devices, FIELD_LIST, noisy_device_record), .presence = ALWAYS},
    {NESTED(trends, series, FIELD_LIST, series_trend_record)},
    {CODED(trends, events, "events", known_changes), .type = &trend_event_record},
    {0},
};
const struct record_type trends_record = {RECORD(trends, trends_fields)};
const struct document_type trends_document = {&trends_record, "list of trends", 1, "events"};

void views_add_trend(json_t **views, const struct series_trend *trend)
{
    *views = *views ? *views : json_object();
    json_array_append_new(json_member_array(*views, "trends"),
                          record_to_json(&series_trend_record, trend));
}

void views_drop_trends(json_t *views)
{
    json_object_del(views, "trend");
    json_object_del(views, "trends");
}

static void read_trend(const json_t *object, series_trend_list *trends)
{
    struct series_trend trend = {0};
    if (object && record_from_json(&series_trend_record, object, &trend, &(struct error){0}) &&
        trend.points.values.count > 0)
        *vector_push(trends) = trend;
    else
        record_release(&series_trend_record, &trend);
}

void views_read_trends(const json_t *views, series_trend_list *trends)
{
    /* The first release stored only one. */
    read_trend(json_object_get(views, "trend"), trends);
    const json_t *list = json_object_get(views, "trends");
    for (size_t i = 0; i < json_array_size(list); i++)
        read_trend(json_array_get(list, i), trends);
}
