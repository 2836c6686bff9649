/* Judges what was measured earlier, with no device. */
#ifndef PERFGATE_WORKFLOW_REJUDGE_H
#define PERFGATE_WORKFLOW_REJUDGE_H

#include "records/baseline.h"
#include "records/result.h"
#include "runner/config/config.h"

/*
 * Append its cases; the first folder also says which run the result is of. The baseline and the
 * gates take the place of the run's own, unless they are NULL.
 */
bool rejudge_run_folder(struct result *result, const char *folder, const struct baseline *baseline,
                        const json_t *gates, struct error *error);

/* Apply the waivers of a config, which may be {0}, and give the whole result its verdict. */
void rejudge_finish(struct result *result, const struct config *config);

#endif
