/* Runs a trace through its reader, the sorter and the timeline, as often as it takes. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_H

#include "analyzers/timeline/summary.h"

/* Read a trace, again if need be. Release the summary even on failure. */
bool trace_summarise(struct trace_source source, const struct trace_options *options,
                     struct trace_summary *summary, struct error *error);

#endif
