/* What is missing from a trace, in words, with the setting that would have kept it. */
#ifndef PERFGATE_ANALYZERS_CASES_DAMAGE_H
#define PERFGATE_ANALYZERS_CASES_DAMAGE_H

#include "analyzers/timeline/summary.h"

/*
 * {lost_events, unfinished_slices, dropped_inferences, cut_off_at_byte, casts_doubt, message,
 * remedy}. A recording may stop in mid-slice, so that alone casts no doubt.
 */
json_t *damage_describe(const struct trace_summary *trace);

#endif
