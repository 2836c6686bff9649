/* What becomes of the cases of the run that a folder holds, when another starts there. */
#ifndef PERFGATE_CLI_EARLIER_CASES_H
#define PERFGATE_CLI_EARLIER_CASES_H

#include "base/json.h"

/* A new array of the manifest's `cases`, and then its `other_cases`. The manifest may be NULL. */
json_t *earlier_cases_list(const json_t *earlier);

/* Give the manifest of a filtered run `other_cases`: those of the list that it lacks. */
void earlier_cases_spare(json_t *manifest, const json_t *list);

/* Remove all in the list but the manifest's `other_cases`, and with `resumes` its `cases`. */
bool earlier_cases_remove(const char *folder, const json_t *list, const json_t *manifest,
                          bool resumes, struct error *error);

#endif
