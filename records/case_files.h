/* What the runner, which writes a case's folder, and the gate, which judges it, must agree on. */
#ifndef PERFGATE_RECORDS_CASE_FILES_H
#define PERFGATE_RECORDS_CASE_FILES_H

#include "base/json.h"

/* Starts a side's `untraced_because` when a trace was wanted. */
#define TRACED_LAUNCH_FAILED "the traced launch failed: "

/* False if the side went untraced because the user said so. */
bool case_files_wanted_trace(const json_t *workload);

/* Finish a case: write its record as case.json, with checksums of itself and, once, of its files.
 */
bool case_files_seal(const char *folder, json_t *record, struct error *error);

/*
 * Read case.json. NULL if it or any file that it lists is gone or changed. A record without
 * checksums is taken as it is.
 */
json_t *case_files_open(const char *folder, struct error *error);

#endif
