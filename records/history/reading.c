#include "base/dates.h"
#include "base/map.h"
#include "base/progress.h"
#include "records/history/database.h"

#include <math.h>
#include <stdlib.h>

enum { VERSION_WITH_DECLARATIONS = 2, VERSION_WITH_WORKLOADS = 2, VERSION_WITH_ORIGINS = 3 };

static const struct field run_fields[] = {
    {FIELD(history_run, run), .presence = ALWAYS},
    {FIELD(history_run, time), .presence = ALWAYS},
    {FIELD(history_run, commit), .presence = ALWAYS},
    {FIELD(history_run, values), .presence = ALWAYS},
    {0},
};
static const struct record_type run_record = {RECORD(history_run, run_fields)};

static const struct field list_fields[] = {
    {NESTED(history_runs, runs, FIELD_LIST, run_record), .presence = ALWAYS},
    {0},
};
const struct record_type history_runs_record = {RECORD(history_runs, list_fields)};

bool history_list_runs(struct history *history, struct history_runs *list, struct error *error)
{
    sqlite3_stmt *row =
        database_query(history, error,
                       "SELECT name, time_s, commit_name, held FROM (SELECT run, count(*) AS held "
                       "FROM points GROUP BY run) JOIN runs ON id = run ORDER BY time_s, id",
                       "");
    while (database_next(history, row, error)) {
        struct history_run *run = vector_push(&list->runs);
        set_text(&run->run, database_text(row, 0));
        set_text(&run->time, format_moment(sqlite3_column_int64(row, 1)).text);
        set_text(&run->commit, database_text(row, 2));
        run->values = (size_t)sqlite3_column_int64(row, 3);
    }
    return !error->kind;
}

bool history_has_declarations(struct history *history, struct error *error)
{
    return history->version >= VERSION_WITH_DECLARATIONS &&
           database_next(history, database_query(history, error, "SELECT 1 FROM declarations", ""),
                         error);
}

/* The metric of each series, by its id. */
struct series_metrics {
    struct map positions;
    metric_list metrics;
};

static void add_metric(struct series_metrics *known, sqlite3_stmt *row, const struct metric *metric)
{
    map_put(&known->positions, (uint64_t)sqlite3_column_int64(row, 0),
            (uint32_t)known->metrics.count);
    *vector_push(&known->metrics) = metric;
}

static struct series_metrics load_metrics(struct history *history, struct error *error)
{
    struct series_metrics known = {0};
    sqlite3_stmt *row = database_query(history, error, "SELECT id, metric FROM series", "");
    while (database_next(history, row, error))
        add_metric(&known, row, metric_with_key(database_text(row, 1)));
    if (!history_has_declarations(history, error))
        return known;
    row = database_query(history, error,
                         "SELECT series, name, unit, higher_is_better FROM declarations", "");
    while (database_next(history, row, error)) {
        /* A name that a later release takes for itself costs the series only its declaration. */
        const struct metric *declared = metric_declare(
            database_text(row, 1), database_text(row, 2),
            sqlite3_column_int(row, 3) ? HIGHER_IS_BETTER : LOWER_IS_BETTER, &(struct error){0});
        if (declared)
            add_metric(&known, row, declared);
    }
    return known;
}

/* NULL unless the series is selected. The row starts with its id, name and metric. */
static const struct metric *selected_metric(const struct history_selection *selection,
                                            const struct series_metrics *known, sqlite3_stmt *row)
{
    uint32_t position = map_get(&known->positions, (uint64_t)sqlite3_column_int64(row, 0));
    if (position >= known->metrics.count)
        return NULL;
    const struct metric *metric = known->metrics.items[position];
    bool is_selected =
        (!selection->metric || same_text(selection->metric, database_text(row, 2)) ||
         same_text(selection->metric, metric->name)) &&
        (!selection->only_leading || metric_leads(metric)) &&
        (!selection->names || pattern_find(selection->names, span_of(database_text(row, 1))));
    return is_selected ? metric : NULL;
}

static void release_metrics(struct series_metrics *known)
{
    map_release(&known->positions);
    free(known->metrics.items);
}

static bool finish(const struct history_selection *selection, struct error *error)
{
    return !error->kind && (!selection->names || pattern_check_cost(selection->names, error));
}

static double number_or_nan(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

bool history_visit(struct history *history, const struct history_selection *selection,
                   void (*visit)(void *context, const struct history_record *record), void *context,
                   struct error *error)
{
    struct series_metrics known = load_metrics(history, error);
    sqlite3_stmt *row = database_query(
        history, error,
        "SELECT series.id, series.name, metric, device, runs.name, commit_name, time_s, "
        "value, low, high, json "
        "FROM points JOIN runs ON runs.id = run JOIN series ON series.id = points.series "
        "JOIN environments ON environments.id = environment "
        "WHERE time_s >= ?1 AND substr(commit_name, 1, length(?2)) = ?2 "
        "ORDER BY time_s, runs.id, series.name, metric",
        "it", selection->since_s, selection->commit ? selection->commit : "");
    for (size_t rows = 1; database_next(history, row, error); rows++) {
        if (rows % HISTORY_ROWS_BETWEEN_SIGNS == 0)
            progress_status("reading %s: %zu values", history->path, rows);
        const struct metric *metric = selected_metric(selection, &known, row);
        if (metric)
            visit(context, &(struct history_record){.name = database_text(row, 1),
                                                    .metric = database_text(row, 2),
                                                    .declared = metric->is_declared ? metric : NULL,
                                                    .device = database_text(row, 3),
                                                    .run = database_text(row, 4),
                                                    .commit = database_text(row, 5),
                                                    .time_s = sqlite3_column_int64(row, 6),
                                                    .value = sqlite3_column_double(row, 7),
                                                    .low = number_or_nan(row, 8),
                                                    .high = number_or_nan(row, 9),
                                                    .environment = database_text(row, 10)});
    }
    release_metrics(&known);
    return finish(selection, error);
}

struct placed_value {
    uint32_t run, environment, origin;
    double value, disturbance;
    int64_t workload;
};

/* Joining the small tables in memory is several times faster than asking for each point. */
struct loader {
    struct history *history;
    struct series_set *set;
    VECTOR(struct dated_value) runs; /* oldest first, with no value yet */
    struct map run_positions;
    struct map environments; /* to positions in the set's strings */
    VECTOR(struct placed_value) points;
};

static void load_small_tables(struct loader *loader, int64_t since_s, struct error *error)
{
    struct history *history = loader->history;
    sqlite3_stmt *row = database_query(
        history, error,
        "SELECT id, time_s, commit_name FROM runs WHERE time_s >= ? ORDER BY time_s, id", "i",
        since_s);
    while (database_next(history, row, error)) {
        map_put(&loader->run_positions, (uint64_t)sqlite3_column_int64(row, 0),
                (uint32_t)loader->runs.count);
        *vector_push(&loader->runs) =
            (struct dated_value){.time_s = sqlite3_column_int64(row, 1),
                                 .commit = series_set_keep(loader->set, database_text(row, 2))};
    }
    row = database_query(history, error, "SELECT id, json FROM environments", "");
    while (database_next(history, row, error)) {
        map_put(&loader->environments, (uint64_t)sqlite3_column_int64(row, 0),
                (uint32_t)loader->set->strings.count);
        series_set_keep(loader->set, database_text(row, 1));
    }
}

static int by_run(const void *left, const void *right)
{
    return ORDER_OF(((const struct placed_value *)left)->run,
                    ((const struct placed_value *)right)->run);
}

static void load_points(struct loader *loader, int64_t series_id, struct error *error)
{
    sqlite3_stmt *row =
        database_query(loader->history, error,
                       loader->history->version >= VERSION_WITH_ORIGINS
                           ? "SELECT run, environment, value, disturbance, workload, origin FROM "
                             "points WHERE series = ?"
                       : loader->history->version >= VERSION_WITH_WORKLOADS
                           ? "SELECT run, environment, value, disturbance, workload, 0 FROM points "
                             "WHERE series = ?"
                           : "SELECT run, environment, value, 0, 0, 0 FROM points WHERE series = ?",
                       "i", series_id);
    bool in_order = true;
    uint32_t last_run = 0;
    loader->points.count = 0;
    while (database_next(loader->history, row, error)) {
        struct placed_value point = {
            .run = map_get(&loader->run_positions, (uint64_t)sqlite3_column_int64(row, 0)),
            .environment = map_get(&loader->environments, (uint64_t)sqlite3_column_int64(row, 1)),
            .origin = map_get(&loader->environments, (uint64_t)sqlite3_column_int64(row, 5)),
            .value = sqlite3_column_double(row, 2),
            .disturbance = sqlite3_column_double(row, 3),
            .workload = sqlite3_column_int64(row, 4)};
        if (point.run >= loader->runs.count || !isfinite(point.value))
            continue;
        in_order &= point.run >= last_run;
        last_run = point.run;
        *vector_push(&loader->points) = point;
    }
    if (!in_order)
        vector_sort(&loader->points, by_run);
}

static const char *without_device(struct series_set *set, const char *name, const char *device)
{
    char *closed = xprintf("%s/", name), *part = xprintf("/%s/", device);
    const char *found = *device ? strstr(closed, part) : NULL;
    if (found)
        memmove(closed + (found - closed), found + strlen(part) - 1,
                strlen(found) - strlen(part) + 2);
    closed[strlen(closed) - 1] = '\0';
    const char *subject = series_set_keep(set, closed);
    free(part);
    free(closed);
    return subject;
}

static void add_series(struct loader *loader, const char *name, const struct metric *metric,
                       const char *device)
{
    struct series_set *set = loader->set;
    struct dated_series *dated = vector_push(&set->series);
    dated->name = series_set_keep(set, name);
    dated->device = series_set_keep(set, device);
    dated->subject = without_device(set, name, device);
    dated->metric = metric;
    dated->count = loader->points.count;
    dated->values = xreallocarray(NULL, dated->count, sizeof *dated->values);
    for (size_t i = 0; i < dated->count; i++) {
        const struct placed_value *point = &loader->points.items[i];
        dated->values[i] = loader->runs.items[point->run];
        dated->values[i].value = point->value;
        dated->values[i].disturbance = point->disturbance;
        dated->values[i].workload = point->workload;
        dated->values[i].origin =
            point->origin == MAP_MISSING ? NULL : set->strings.items[point->origin];
        dated->values[i].environment =
            point->environment == MAP_MISSING ? "" : set->strings.items[point->environment];
    }
}

bool history_load(struct history *history, const struct history_selection *selection,
                  struct series_set *set, struct error *error)
{
    struct loader loader = {.history = history, .set = set};
    struct series_metrics known = load_metrics(history, error);
    load_small_tables(&loader, selection->since_s, error);
    sqlite3_stmt *row = database_query(
        history, error, "SELECT id, name, metric, device FROM series ORDER BY name, metric", "");
    while (loader.runs.count > 0 && database_next(history, row, error)) {
        const struct metric *metric = selected_metric(selection, &known, row);
        if (!metric)
            continue;
        progress_status("reading %s: %zu series", history->path, set->series.count);
        load_points(&loader, sqlite3_column_int64(row, 0), error);
        if (loader.points.count > 0)
            add_series(&loader, database_text(row, 1), metric, database_text(row, 3));
    }
    release_metrics(&known);
    free(loader.runs.items);
    free(loader.points.items);
    map_release(&loader.run_positions);
    map_release(&loader.environments);
    return finish(selection, error);
}
