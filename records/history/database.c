#include "records/history/database.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>

enum { APPLICATION_ID = 0x50474854 }; /* "PGHT" */

enum { LONGEST_NAP_MS = 50 };

/* What each version added. Points are stored by series, so that reading a trend is one sweep. */
static const char *const migrations[HISTORY_SCHEMA_VERSION] = {
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " time_s INTEGER NOT NULL, commit_name TEXT NOT NULL);"
    "CREATE TABLE series (id INTEGER PRIMARY KEY, name TEXT NOT NULL, metric TEXT NOT NULL,"
    " device TEXT NOT NULL, UNIQUE (name, metric));"
    "CREATE TABLE environments (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE);"
    "CREATE TABLE points (series INTEGER NOT NULL REFERENCES series,"
    " run INTEGER NOT NULL REFERENCES runs, value REAL NOT NULL, low REAL, high REAL,"
    " environment INTEGER NOT NULL REFERENCES environments,"
    " PRIMARY KEY (series, run)) WITHOUT ROWID",

    "CREATE TABLE declarations (series INTEGER PRIMARY KEY REFERENCES series,"
    " name TEXT NOT NULL, unit TEXT NOT NULL, higher_is_better INTEGER NOT NULL);"
    "ALTER TABLE points ADD COLUMN disturbance REAL;"
    "ALTER TABLE points ADD COLUMN workload INTEGER",

    "ALTER TABLE points ADD COLUMN origin INTEGER REFERENCES environments",
};

/* Records SQLite's last failure, with the next step. */
static bool database_fail(const struct history *history, struct error *error)
{
    const char *path = history->path, *said = sqlite3_errmsg(history->database);
    int cause = sqlite3_system_errno(history->database);
    switch (sqlite3_errcode(history->database) & 0xff) {
    case SQLITE_BUSY:
        return fail_system(error,
                           "%s is still locked by another program after %s; nothing was changed; "
                           "let that one finish, or raise --max-wait",
                           path, format_duration(history->wait_ns).text);
    case SQLITE_FULL:
        return fail_system(
            error, "%s: the disk is full; nothing was changed; make room and try again", path);
    case SQLITE_NOTADB:
        return fail_input(error, "%s is not a perfgate history database; check the path", path);
    case SQLITE_CORRUPT:
    case SQLITE_ERROR:
        return fail_input(error, "%s is damaged (%s); restore a copy, or try sqlite3's .recover",
                          path, said);
    default:
        return fail_system(error,
                           "%s: %s; nothing was changed; check the free space, and the permissions "
                           "of the file and its folder",
                           path, cause && cause != ENOENT ? strerror(cause) : said);
    }
}

static sqlite3_stmt *prepared(struct history *history, const char *sql, struct error *error)
{
    for (size_t i = 0; i < history->statements.count; i++) {
        if (strcmp(sqlite3_sql(history->statements.items[i]), sql) == 0) {
            sqlite3_reset(history->statements.items[i]);
            return history->statements.items[i];
        }
    }
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(history->database, sql, -1, &statement, NULL) == SQLITE_OK)
        *vector_push(&history->statements) = statement;
    else
        database_fail(history, error);
    return statement;
}

sqlite3_stmt *database_query(struct history *history, struct error *error, const char *sql,
                             const char *types, ...)
{
    /* After a failure SQLite may have rolled back, and a write would then stand alone. */
    sqlite3_stmt *statement = error->kind ? NULL : prepared(history, sql, error);
    va_list values;
    va_start(values, types);
    for (int i = 0; statement && types[i]; i++) {
        if (types[i] == 't')
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
        else if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else
            sqlite3_bind_double(statement, i + 1, va_arg(values, double));
    }
    va_end(values);
    return statement;
}

bool database_next(struct history *history, sqlite3_stmt *statement, struct error *error)
{
    int code = statement ? sqlite3_step(statement) : SQLITE_DONE;
    return code == SQLITE_ROW || (code != SQLITE_DONE && database_fail(history, error));
}

const char *database_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

static bool execute(struct history *history, const char *sql, struct error *error)
{
    for (size_t i = 0; i < history->statements.count; i++)
        sqlite3_reset(history->statements.items[i]);
    return sqlite3_exec(history->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_fail(history, error);
}

static int64_t ask_number(struct history *history, const char *sql, struct error *error)
{
    sqlite3_stmt *row = database_query(history, error, sql, "");
    return database_next(history, row, error) ? sqlite3_column_int64(row, 0) : 0;
}

static bool no_history(const char *path, struct error *error)
{
    return fail_input(
        error,
        "there is no history in '%s'; check the path, or start one with 'perfgate history "
        "add RESULT'",
        path);
}

static bool migrate(struct history *history, struct error *error)
{
    while (history->version < HISTORY_SCHEMA_VERSION) {
        char *step =
            xprintf("%s; PRAGMA application_id = %d; PRAGMA user_version = %d",
                    migrations[history->version], APPLICATION_ID, (int)history->version + 1);
        bool done = execute(history, step, error);
        free(step);
        if (!done)
            return false;
        history->version++;
    }
    return true;
}

/* Under the lock, so that of several first writers only one finds the file empty. */
static bool check_schema(struct history *history, enum history_access access, struct error *error)
{
    int64_t application = ask_number(history, "PRAGMA application_id", error),
            version = ask_number(history, "PRAGMA user_version", error);
    if (application == APPLICATION_ID && version > HISTORY_SCHEMA_VERSION)
        return fail_input(error,
                          "%s has schema version %lld, and this perfgate knows up to %d; it was "
                          "left untouched; upgrade perfgate",
                          history->path, (long long)version, HISTORY_SCHEMA_VERSION);
    history->version = version;
    if (application == APPLICATION_ID && version > 0)
        return access == HISTORY_READ || migrate(history, error);
    if (application || version || ask_number(history, "SELECT count(*) FROM sqlite_master", error))
        return fail_input(error, "%s is another program's database; check the path", history->path);
    if (error->kind || access != HISTORY_CREATE)
        return no_history(history->path, error);
    return migrate(history, error);
}

static bool connect(struct history *history, enum history_access access, struct error *error)
{
    /* An absolute path cannot be taken for ":memory:" or a URI. */
    char *path = path_absolute(history->path), *folder = path_parent(path);
    /* A reader too may have to roll back what a killed writer left. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (access == HISTORY_CREATE ? SQLITE_OPEN_CREATE : 0);
    bool opened =
        (access == HISTORY_CREATE ? folder_create(folder, error)
                                  : file_exists(path) || no_history(history->path, error)) &&
        (sqlite3_open_v2(path, &history->database, flags, NULL) == SQLITE_OK ||
         database_fail(history, error));
    free(folder);
    free(path);
    return opened;
}

/* As sqlite3_busy_timeout() would, but not in silence. */
static int wait_for_lock(void *context, int earlier_tries)
{
    struct history *history = context;
    if (earlier_tries == 0)
        history->waiting_since_ns = clock_now_ns();
    int64_t waited_ns = clock_now_ns() - history->waiting_since_ns;
    if ((double)waited_ns >= history->wait_ns)
        return 0;
    progress_status("%s is locked by another program: waiting", history->path);
    clock_sleep_ns(MIN(earlier_tries + 1, LONGEST_NAP_MS) * NS_PER_MS);
    return 1;
}

/* The default rollback journal keeps it one file, which a CI can cache, with no shared memory. */
struct history *history_open(const char *path, enum history_access access, double wait_ns,
                             struct error *error)
{
    struct history *history = xcalloc(1, sizeof *history);
    *history = (struct history){.path = path, .wait_ns = wait_ns};
    if (connect(history, access, error)) {
        sqlite3_busy_handler(history->database, wait_for_lock, history);
        if (execute(history, "PRAGMA synchronous = FULL; PRAGMA cache_size = -65536", error) &&
            execute(history, access == HISTORY_READ ? "BEGIN" : "BEGIN IMMEDIATE", error) &&
            check_schema(history, access, error))
            return history;
    }
    history_close(history);
    return NULL;
}

bool history_commit(struct history *history, struct error *error)
{
    return !error->kind && execute(history, "COMMIT", error);
}

void history_close(struct history *history)
{
    if (!history)
        return;
    for (size_t i = 0; i < history->statements.count; i++)
        sqlite3_finalize(history->statements.items[i]);
    sqlite3_close(history->database);
    free(history->statements.items);
    free(history);
}
