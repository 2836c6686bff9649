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

/* The same, or its part under `other_environments` if that was stored in this environment. */
const json_t *baseline_entry_for(const json_t *baseline, const char *id, const json_t *environment);

/*
 * How the environment differs from the entry's, or NULL if by no more than a kernel's patch level.
 * The caller frees it.
 */
char *baseline_difference(const json_t *entry, const json_t *environment);

/* Fails unless the document has the version that this perfgate reads, and the member `key`. */
bool check_format_version(const json_t *document, int version, const char *key, const char *kind,
                          struct error *error);

#endif
