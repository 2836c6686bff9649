/* What moved in a history, and why. docs/reference/history.md describes the keys. */
#ifndef PERFGATE_RECORDS_TRENDS_H
#define PERFGATE_RECORDS_TRENDS_H

#include "records/document.h"
#include "records/metric.h"

enum change_kind { CHANGE_STEP, CHANGE_CREEP };
enum change_cause { CAUSED_BY_CODE, CAUSED_BY_ENVIRONMENT, CAUSED_BY_DEVICE };

/* As in files. Each ends with NULL. */
extern const char *const change_kind_names[], *const change_cause_names[];

/* One run of a series. */
struct trend_run {
    struct as_stored stored;
    size_t index;
    char *time, *commit;
};

struct trend_change {
    struct as_stored stored;
    enum change_kind kind;
    enum change_cause cause;
    double before, after;
    struct optional change;    /* of the value, whichever way is better; unset from a level of 0 */
    enum tristate regressed;   /* unstated for a metric that has no better way */
    struct trend_run at;       /* the first changed run, most likely */
    struct trend_run from, to; /* surely unchanged at the one, and changed at the other */
    bool same_workload;        /* model, runtime and settings, on both sides of it */
    double disturbance;        /* of its slower runs, if far more than that of the others; or 0 */
    json_t *environment;       /* {key: {old, new}} for what differs, or NULL */
    string_list bisect;        /* commands that would find its cause; only an event has them */
};

/* A level or sloping stretch of a series, between two indices. */
struct trend_piece {
    struct as_stored stored;
    size_t first, last;
    double first_level, last_level;
};

/* What a plot draws of a series besides its fit. */
struct trend_points {
    struct as_stored stored;
    series values;           /* oldest first */
    series new_environments; /* the index of each first value in one */
    char *device;
    double first_s, last_s;
};

/* One metric of one case. */
struct series_trend {
    struct as_stored stored;
    char *id;
    const struct metric *metric;
    size_t runs;
    double noise; /* from run to run, as a fraction */
    VECTOR(struct trend_piece) pieces;
    VECTOR(struct trend_change) changes;
    struct trend_points points; /* empty unless it is to be drawn */
};

typedef VECTOR(struct series_trend) series_trend_list;

/* Changes of one benchmark or one device that overlap in time. */
struct trend_event {
    struct as_stored stored;
    struct trend_change typical;
    char *id; /* of the typical case */
    const struct metric *metric;
    char *subject; /* the benchmark or the device */
    double time_s;
    series positions;  /* of its series among those of the trends, the typical one first */
    string_list cases; /* in a result, which holds no series: their ids instead */
};

struct noisy_device {
    struct as_stored stored;
    char *device, *since;
    const struct metric *metric; /* the one that shows it in most cases */
    double noise, earlier_noise;
    size_t noisy_cases, cases;
};

struct trends {
    struct as_stored stored;
    VECTOR(struct trend_event) events; /* newest first */
    VECTOR(struct noisy_device) noisy_devices;
    series_trend_list series; /* a result keeps these in its cases' views instead */
};

extern const struct record_type series_trend_record, trend_event_record, noisy_device_record,
    trends_record;

/* What `history --json` prints. */
extern const struct document_type trends_document;

/* A case's views, which may be NULL, hold a trend for each of its leading metrics. */
void views_add_trend(json_t **views, const struct series_trend *trend);
void views_drop_trends(json_t *views);

/* Append those that can be drawn. */
void views_read_trends(const json_t *views, series_trend_list *trends);

#endif
