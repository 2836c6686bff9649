/* Judges a run from its folder alone. docs/formats.md describes the files. */
#ifndef PERFGATE_ANALYZERS_CASES_MEASURED_H
#define PERFGATE_ANALYZERS_CASES_MEASURED_H

#include "base/json.h"

enum { RUN_FORMAT_VERSION = 1 };

/* The baseline as the run saw it. Not at the top, where a user may keep the real one. */
#define RUN_BASELINE_COPY "cases/baseline.json"

/* Read and check the folder's run.json. NULL on failure. */
json_t *run_folder_read_manifest(const char *folder, struct error *error);

/*
 * One entry of the manifest's `cases`, as a result's case; whatever is wrong becomes its error.
 * `gates`, unless NULL, replaces those that it ran with.
 */
json_t *run_folder_judge_case(const char *folder, const json_t *entry, const json_t *baseline,
                              const json_t *gates);

/* Whether a case that is being measured alone has a check that its samples leave undecided. */
bool run_folder_wants_launches(const json_t *record, const json_t *samples, const json_t *baseline);

/* An empty result that carries the manifest's facts about the run. */
json_t *run_folder_start_result(const json_t *manifest);

#endif
