/* What is missing from a trace, in words, with the setting that would have kept it. */
#ifndef PERFGATE_ANALYZERS_CASES_DAMAGE_H
#define PERFGATE_ANALYZERS_CASES_DAMAGE_H

#include "analyzers/timeline/summary.h"
#include "records/side.h"

/* Release it as a damage_report_record. */
struct damage_report damage_describe(const struct trace_summary *trace);

#endif
