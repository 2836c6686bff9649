/* What becomes of the cases of the run that a folder holds, when another starts there. */
#ifndef PERFGATE_WORKFLOW_EARLIER_CASES_H
#define PERFGATE_WORKFLOW_EARLIER_CASES_H

#include "records/manifest.h"

typedef VECTOR(const struct case_entry *) borrowed_entries;

/* Its `cases`, and then its `other_cases`. Free the items. */
borrowed_entries earlier_cases_list(const struct manifest *earlier);

/* Give the manifest of a filtered run `other_cases`: the earlier ones that it lacks. */
void earlier_cases_spare(const struct manifest *earlier, struct manifest *manifest);

/* Remove them all, but for the manifest's `other_cases`, and with `resumes` its `cases`. */
bool earlier_cases_remove(const char *folder, const struct manifest *earlier,
                          const struct manifest *manifest, bool resumes, struct error *error);

/* Remove what a run writes in a case's folder, and the folder if that was all. */
void earlier_cases_remove_one(const char *case_folder);

#endif
