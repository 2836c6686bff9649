/* What a trace holds, whatever ran in it. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_CONTENTS_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARISE_CONTENTS_H

#include "analyzers/timeline/state.h"

void summarise_contents(const struct timeline *timeline, struct trace_contents *contents);

#endif
