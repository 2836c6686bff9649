#include "base/dates.h"
#include "records/history/database.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_VALUE 1e100

char *history_environment(const json_t *environment)
{
    return json_object_size(environment) > 0
               ? json_dumps(environment, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(12))
               : xstrdup("");
}

static bool check_text(const char *what, const char *text, bool may_be_empty, struct error *error)
{
    if (!*text && !may_be_empty)
        return fail_input(error, "the %s is empty; fill it in", what);
    if (strlen(text) > HISTORY_LONGEST_TEXT)
        return fail_input(error, "the %s is longer than %d bytes; shorten it", what,
                          HISTORY_LONGEST_TEXT);
    json_t *as_json = json_string(text);
    bool is_utf8 = as_json != NULL;
    json_decref(as_json);
    return is_utf8 || fail_input(error, "the %s is not UTF-8; save the file as UTF-8", what);
}

static bool check_record(const struct history_record *record, struct error *error)
{
    return check_text("run", record->run, false, error) &&
           check_text("commit", record->commit, true, error) &&
           check_text("case", record->name, false, error) &&
           check_text("metric", record->metric, false, error) &&
           check_text("environment", record->environment, true, error) &&
           (fabs(record->value) <= LARGEST_VALUE ||
            fail_input(error, "a value is larger than %g; correct it", LARGEST_VALUE));
}

static int64_t intern_environment(struct history *history, const char *json, struct error *error)
{
    sqlite3_stmt *row =
        database_query(history, error, "SELECT id FROM environments WHERE json = ?", "t", json);
    if (database_next(history, row, error))
        return sqlite3_column_int64(row, 0);
    row = database_query(history, error, "INSERT INTO environments VALUES (NULL, ?)", "t", json);
    database_next(history, row, error);
    return sqlite3_last_insert_rowid(history->database);
}

static int64_t intern_series(struct history *history, const struct history_record *record,
                             struct error *error)
{
    sqlite3_stmt *row =
        database_query(history, error, "SELECT id FROM series WHERE name = ? AND metric = ?", "tt",
                       record->name, record->metric);
    if (database_next(history, row, error))
        return sqlite3_column_int64(row, 0);
    struct span rest = span_of(record->name), second = {0};
    if (span_take_through(&rest, "/"))
        span_take_field(&rest, '/', &second);
    char *device = record->device ? xstrdup(record->device) : xprintf("%.*s", SPAN_ARGS(second));
    row = database_query(history, error, "INSERT INTO series VALUES (NULL, ?, ?, ?)", "ttt",
                         record->name, record->metric, device);
    database_next(history, row, error);
    free(device);
    return sqlite3_last_insert_rowid(history->database);
}

static int64_t intern_run(struct history *history, const struct history_record *record,
                          struct error *error)
{
    sqlite3_stmt *row =
        database_query(history, error, "SELECT id, time_s, commit_name FROM runs WHERE name = ?",
                       "t", record->run);
    if (!database_next(history, row, error)) {
        database_next(history,
                      database_query(history, error, "INSERT INTO runs VALUES (NULL, ?, ?, ?)",
                                     "tit", record->run, record->time_s, record->commit),
                      error);
        return sqlite3_last_insert_rowid(history->database);
    }
    int64_t time_s = sqlite3_column_int64(row, 1);
    if (time_s != record->time_s || strcmp(database_text(row, 2), record->commit) != 0)
        fail_input(error,
                   "the history already has the run '%s', with the time %s and the commit '%s'; "
                   "give that time and commit, or remove the run with 'perfgate history remove'",
                   record->run, format_moment(time_s).text, database_text(row, 2));
    return sqlite3_column_int64(row, 0);
}

static void keep_declaration(struct history *history, int64_t series_id,
                             const struct metric *metric, struct error *error)
{
    database_next(history,
                  database_query(history, error, "REPLACE INTO declarations VALUES (?, ?, ?, ?)",
                                 "itti", series_id, metric->name, metric_unit(metric),
                                 (int64_t)(metric->better == HIGHER_IS_BETTER)),
                  error);
}

bool history_put(struct history *history, const struct history_record *record,
                 struct history_tally *tally, struct error *error)
{
    if (!check_record(record, error))
        return false;
    int64_t run = intern_run(history, record, error);
    int64_t series_id = intern_series(history, record, error);
    int64_t environment = intern_environment(history, record->environment, error);
    sqlite3_stmt *held =
        database_query(history, error, "SELECT value FROM points WHERE series = ? AND run = ?",
                       "ii", series_id, run);
    if (database_next(history, held, error)) {
        tally->already_held++;
        return sqlite3_column_double(held, 0) == record->value ||
               fail_input(error,
                          "the run '%s' already has another %s for '%s'; give each run its own "
                          "time or name, or take it out with 'perfgate history remove'",
                          record->run, record->metric, record->name);
    }
    tally->added++;
    int64_t origin = record->origin ? intern_environment(history, record->origin, error) : 0;
    if (record->declared)
        keep_declaration(history, series_id, record->declared, error);
    database_next(history,
                  database_query(history, error,
                                 "INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
                                 "iirrririi", series_id, run, record->value, record->low,
                                 record->high, environment, record->disturbance, record->workload,
                                 origin),
                  error);
    return !error->kind;
}

bool history_remove_run(struct history *history, const char *run, struct error *error)
{
    static const char *const deletions[] = {
        "DELETE FROM points WHERE run = (SELECT id FROM runs WHERE name = ?)",
        "DELETE FROM runs WHERE name = ?",
    };
    for (size_t i = 0; i < COUNT_OF(deletions); i++)
        database_next(history, database_query(history, error, deletions[i], "t", run), error);
    return (!error->kind && sqlite3_changes(history->database) > 0) ||
           fail_input(error, "%s has no run '%s'; 'perfgate history list' shows them all",
                      history->path, run);
}
