/* Makes the operators' times of a measured side steady, and true to its untraced latency. */
#ifndef PERFGATE_ANALYZERS_CASES_OPERATOR_TIMES_H
#define PERFGATE_ANALYZERS_CASES_OPERATOR_TIMES_H

#include "analyzers/timeline/summary.h"
#include "records/samples.h"
#include "records/side.h"

/* Add what one more launch's profile or trace says to that file of operator_launches.h. */
bool operator_times_keep(const char *path, const char *profile, struct error *error);

/*
 * Give the operators of a side's first profile those launches, if there are any. Call it before
 * they are joined to a graph, which renames them.
 */
bool operator_times_add_launches(const char *path, struct operator_summary *operators,
                                 struct error *error);

/* Put usual times in the place of means, without what the profiler added to an inference. */
void operator_times_fit(struct operator_summary *operators, const struct side_result *side);

#endif
