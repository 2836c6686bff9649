/*
 * Past results in one SQLite file. From opening to closing is one transaction: a reader sees one
 * state, and a writer's work is stored whole by history_commit() or not at all.
 */
#ifndef PERFGATE_RECORDS_HISTORY_HISTORY_H
#define PERFGATE_RECORDS_HISTORY_HISTORY_H

#include "base/pattern.h"
#include "records/dated_series.h"
#include "records/record.h"

enum { HISTORY_SCHEMA_VERSION = 3, HISTORY_LONGEST_TEXT = 4096 };

/* How often long work shows its progress. */
enum { HISTORY_ROWS_BETWEEN_SIGNS = 1 << 16 };

struct history;

enum history_access { HISTORY_READ, HISTORY_CHANGE, HISTORY_CREATE };

/*
 * Borrows the path. Waits up to `wait_ns` for each lock. NULL on failure. An older schema is read
 * as it is, and brought up to date within a writer's transaction.
 */
struct history *history_open(const char *path, enum history_access access, double wait_ns,
                             struct error *error);
bool history_commit(struct history *history, struct error *error);
void history_close(struct history *history);

/* One value of one case in one run. */
struct history_record {
    const char *run, *commit; /* the commit may be "" */
    int64_t time_s;
    const char *name, *metric;     /* a case's id, and a metric's key */
    const struct metric *declared; /* what that key stands for if a user declared it, or NULL */
    const char *device;      /* one of the name's parts between slashes; NULL means the second */
    double value, low, high; /* the last two may be NaN */
    const char *environment; /* as history_environment() writes it, or "" */
    /* Only results give these three, and only trends use them; see dated_series.h. */
    double disturbance;
    int64_t workload;
    const char *origin;
};

struct history_tally {
    size_t added, already_held;
};

/*
 * The same record again changes nothing. One that contradicts what is held is an error. A series
 * keeps the declaration that came with the value added last.
 */
bool history_put(struct history *history, const struct history_record *record,
                 struct history_tally *tally, struct error *error);

/* The one spelling of a JSON object, or "" for an empty one. The caller frees it. */
char *history_environment(const json_t *environment);

bool history_remove_run(struct history *history, const char *run, struct error *error);

struct history_run {
    struct as_stored stored;
    char *run, *time, *commit;
    size_t values;
};

/* What `history list --json` prints. */
struct history_runs {
    struct as_stored stored;
    VECTOR(struct history_run) runs; /* oldest first */
};

extern const struct record_type history_runs_record;

/* Release the list even on failure. */
bool history_list_runs(struct history *history, struct history_runs *list, struct error *error);

/* Whether any series is of a declared metric. */
bool history_has_declarations(struct history *history, struct error *error);

/* A pointer that is NULL selects all. */
struct history_selection {
    struct pattern *names;
    const char *metric; /* its key or its name */
    bool only_leading;  /* see metric_leads() */
    const char *commit; /* or its first characters; history_load() ignores it */
    int64_t since_s;
};

/* Oldest first. The record holds only during the call. */
bool history_visit(struct history *history, const struct history_selection *selection,
                   void (*visit)(void *context, const struct history_record *record), void *context,
                   struct error *error);

/* Sorted by name and metric. Release the set even on failure. */
bool history_load(struct history *history, const struct history_selection *selection,
                  struct series_set *set, struct error *error);

#endif
