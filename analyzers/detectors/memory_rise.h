/* Finds the largest rise in a trace's memory after warm-up, what kind it is, and where it lies. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_MEMORY_RISE_H
#define PERFGATE_ANALYZERS_DETECTORS_MEMORY_RISE_H

#include "analyzers/timeline/summary.h"
#include "records/findings.h"

/* The trace must have memory events and at least one inference. */
void memory_rise_find(const struct trace_summary *trace, struct allocation_finding *finding);

#endif
