/* The baseline file: for each case, its exact facts and the figures of its accepted runs. */
#ifndef PERFGATE_ANALYZERS_GATE_BASELINE_H
#define PERFGATE_ANALYZERS_GATE_BASELINE_H

#include "base/json.h"

enum { BASELINE_FORMAT_VERSION = 1, BASELINE_MOST_RUNS = 20 };

json_t *baseline_new(void);

/* NULL on failure. */
json_t *baseline_read(const char *path, struct error *error);

/* Keys are sorted, so that a change makes a small diff. */
bool baseline_write(const char *path, const json_t *baseline, struct error *error);

/* NULL if the baseline, which may be NULL, has no such case. */
const json_t *baseline_entry(const json_t *baseline, const char *id);

/* How the environment differs from the entry's, or NULL if not at all. The caller frees it. */
char *baseline_difference(const json_t *entry, const json_t *environment);

enum acceptance { ACCEPT_SKIPPED, ACCEPT_ALREADY_HELD, ACCEPT_ADDED_RUN, ACCEPT_STARTED_ANEW };

/*
 * Take in one case of a result. Its run joins the stored ones if the workload and environment are
 * the same and it is no regression against them. Otherwise, or with `replace`, it starts anew.
 */
enum acceptance baseline_accept(json_t *baseline, const json_t *result_case, const char *run_id,
                                bool replace);

/* Fails unless the document has the version that this perfgate reads, and the member `key`. */
bool check_format_version(const json_t *document, int version, const char *key, const char *kind,
                          struct error *error);

#endif
