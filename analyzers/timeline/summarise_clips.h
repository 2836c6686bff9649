/* Chooses among the clips that were held, and writes them as columns of small numbers. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_CLIPS_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_CLIPS_H

#include "analyzers/timeline/state.h"

/* The JSON that summary.h describes, or NULL if there is nothing to show. */
json_t *summarise_clips(const struct timeline *timeline, const struct trace_summary *summary);

#endif
