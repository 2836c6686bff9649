/* The ways into and out of a history. docs/reference/history.md describes the formats. */
#ifndef PERFGATE_RECORDS_HISTORY_EXCHANGE_H
#define PERFGATE_RECORDS_HISTORY_EXCHANGE_H

#include "records/history/history.h"
#include "records/result.h"

/* Where a format holds one run and does not name it, `run` gives its name, time and commit. */
bool history_add_result(struct history *history, const struct result *result,
                        struct history_record run, struct history_tally *tally,
                        struct error *error);
bool history_import_bencher(struct history *history, const json_t *benchmarks,
                            struct history_record run, struct history_tally *tally,
                            struct error *error);

/* The path is for messages. */
bool history_import_csv(struct history *history, const char *path, struct span text,
                        struct history_tally *tally, struct error *error);

bool history_export_csv(struct history *history, const struct history_selection *selection,
                        struct buffer *out, struct error *error);

/* The format has no time, so this gives the selection's newest commit, from all its shards. */
bool history_export_bencher(struct history *history, const struct history_selection *selection,
                            struct buffer *out, struct error *error);

#endif
