/* The SQLite file behind history.h, for the files of this folder alone. */
#ifndef PERFGATE_RECORDS_HISTORY_DATABASE_H
#define PERFGATE_RECORDS_HISTORY_DATABASE_H

#include "records/history/history.h"

#include <sqlite3.h>

struct history {
    sqlite3 *database;
    const char *path;
    int64_t version; /* of the schema; only a reader sees an older one */
    double wait_ns;
    int64_t waiting_since_ns;
    VECTOR(sqlite3_stmt *) statements;
};

/*
 * A statement that is prepared once and belongs to the history. There is one value for each letter
 * of `types`: t for a string that outlasts the steps, i for an int64_t, r for a double (NaN is
 * NULL). NULL on failure.
 */
sqlite3_stmt *database_query(struct history *history, struct error *error, const char *sql,
                             const char *types, ...);

/* True if there is another row. The statement may be NULL. Failures are left in the error. */
bool database_next(struct history *history, sqlite3_stmt *statement, struct error *error);

/* "" for NULL. It holds until the next row. */
const char *database_text(sqlite3_stmt *statement, int column);

#endif
