#include "base/dates.h"
#include "base/map.h"
#include "base/progress.h"
#include "records/history/database.h"

#include <math.h>
#include <stdlib.h>

json_t *history_runs(struct history *history, struct error *error)
{
    json_t *runs = json_array();
    sqlite3_stmt *row =
        database_query(history, error,
                       "SELECT name, time_s, commit_name, held FROM (SELECT run, count(*) AS held "
                       "FROM points GROUP BY run) JOIN runs ON id = run ORDER BY time_s, id",
                       "");
    while (database_next(history, row, error)) {
        json_t *run = json_append_object(runs);
        json_set_text(run, "run", database_text(row, 0));
        json_set_text(run, "time", format_moment(sqlite3_column_int64(row, 1)).text);
        json_set_text(run, "commit", database_text(row, 2));
        json_set_whole(run, "values", sqlite3_column_double(row, 3));
    }
    return runs;
}

static bool is_selected(const struct history_selection *selection, const char *name,
                        const char *metric)
{
    return (!selection->metric || strcmp(selection->metric, metric) == 0) &&
           (!selection->names || pattern_find(selection->names, span_of(name)));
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
    sqlite3_stmt *row = database_query(
        history, error,
        "SELECT runs.name, commit_name, time_s, series.name, metric, value, low, high, json, "
        "device "
        "FROM points JOIN runs ON runs.id = run JOIN series ON series.id = points.series "
        "JOIN environments ON environments.id = environment "
        "WHERE time_s >= ?1 AND substr(commit_name, 1, length(?2)) = ?2 "
        "ORDER BY time_s, runs.id, series.name, metric",
        "it", selection->since_s, selection->commit ? selection->commit : "");
    for (size_t rows = 1; database_next(history, row, error); rows++) {
        if (rows % HISTORY_ROWS_BETWEEN_SIGNS == 0)
            progress_status("reading %s: %zu values", history->path, rows);
        struct history_record record = {.run = database_text(row, 0),
                                        .commit = database_text(row, 1),
                                        .time_s = sqlite3_column_int64(row, 2),
                                        .name = database_text(row, 3),
                                        .metric = database_text(row, 4),
                                        .value = sqlite3_column_double(row, 5),
                                        .low = number_or_nan(row, 6),
                                        .high = number_or_nan(row, 7),
                                        .environment = database_text(row, 8),
                                        .device = database_text(row, 9)};
        if (is_selected(selection, record.name, record.metric))
            visit(context, &record);
    }
    return finish(selection, error);
}

struct placed_value {
    uint32_t run, environment;
    double value;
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

static void load_points(struct loader *loader, int64_t series, struct error *error)
{
    sqlite3_stmt *row =
        database_query(loader->history, error,
                       "SELECT run, environment, value FROM points WHERE series = ?", "i", series);
    bool in_order = true;
    uint32_t last_run = 0;
    loader->points.count = 0;
    while (database_next(loader->history, row, error)) {
        struct placed_value point = {
            .run = map_get(&loader->run_positions, (uint64_t)sqlite3_column_int64(row, 0)),
            .environment = map_get(&loader->environments, (uint64_t)sqlite3_column_int64(row, 1)),
            .value = sqlite3_column_double(row, 2)};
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

static void add_series(struct loader *loader, const char *name, const char *metric,
                       const char *device)
{
    struct series_set *set = loader->set;
    struct dated_series *series = vector_push(&set->series);
    series->name = series_set_keep(set, name);
    series->device = series_set_keep(set, device);
    series->subject = without_device(set, name, device);
    series->metric = series_set_keep(set, metric);
    series->count = loader->points.count;
    series->values = xreallocarray(NULL, series->count, sizeof *series->values);
    for (size_t i = 0; i < series->count; i++) {
        const struct placed_value *point = &loader->points.items[i];
        series->values[i] = loader->runs.items[point->run];
        series->values[i].value = point->value;
        series->values[i].environment =
            point->environment == MAP_MISSING ? "" : set->strings.items[point->environment];
    }
}

bool history_load(struct history *history, const struct history_selection *selection,
                  struct series_set *set, struct error *error)
{
    struct loader loader = {.history = history, .set = set};
    load_small_tables(&loader, selection->since_s, error);
    sqlite3_stmt *row = database_query(
        history, error, "SELECT id, name, metric, device FROM series ORDER BY name, metric", "");
    while (loader.runs.count > 0 && database_next(history, row, error)) {
        if (!is_selected(selection, database_text(row, 1), database_text(row, 2)))
            continue;
        progress_status("reading %s: %zu series", history->path, set->series.count);
        load_points(&loader, sqlite3_column_int64(row, 0), error);
        if (loader.points.count > 0)
            add_series(&loader, database_text(row, 1), database_text(row, 2),
                       database_text(row, 3));
    }
    free(loader.runs.items);
    free(loader.points.items);
    map_release(&loader.run_positions);
    map_release(&loader.environments);
    return finish(selection, error);
}
