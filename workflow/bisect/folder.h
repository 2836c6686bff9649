/*
 * A bisection's folder: its reports, and a numbered run folder for each comparison. Those are all
 * that resuming needs, since a run keeps a case only if it would measure the same again.
 */
#ifndef PERFGATE_WORKFLOW_BISECT_FOLDER_H
#define PERFGATE_WORKFLOW_BISECT_FOLDER_H

#include "base/lock.h"
#include "records/bisection.h"
#include "workflow/bisect/request.h"

#define BISECT_COMMAND "bisect"

/* Lock it if it exists, and check that all there may be replaced. Release the lock even on failure.
 */
bool bisect_folder_claim(const struct bisect_request *request, struct lock *lock,
                         struct error *error);

/* Once measuring starts: create it, and drop the reports and runs of one that finished. */
bool bisect_folder_start(const struct bisect_request *request, struct lock *lock,
                         struct error *error);

/* Within the folder, counting from 1. The caller frees it. */
char *bisect_folder_of_run(size_t number);

/* Write the reports, and drop the comparisons that this bisection did not use. */
bool bisect_folder_finish(const char *folder, const struct bisection *bisection,
                          struct error *error);

#endif
