/* The chosen process's inferences. What happens in one counts only once it has ended whole. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_INFERENCES_H
#define PERFGATE_ANALYZERS_TIMELINE_INFERENCES_H

#include "analyzers/timeline/state.h"

void inferences_begin(struct timeline *timeline, struct open_inference inference, uint32_t pid);
/* These two take a position in `open_inferences`. */
void inferences_end(struct timeline *timeline, size_t position, int64_t now_ns);
void inferences_abandon(struct timeline *timeline, size_t position, int64_t now_ns);
void inferences_end_due(struct timeline *timeline, int64_t now_ns);
void inferences_add_pending(struct timeline *timeline, uint32_t position, int column,
                            int64_t amount);

#endif
