/* Which process to follow. A first pass takes the first that fits; only afterwards is it certain.
 */
#ifndef PERFGATE_ANALYZERS_TIMELINE_CHOICE_H
#define PERFGATE_ANALYZERS_TIMELINE_CHOICE_H

#include "analyzers/timeline/state.h"

struct choice {
    size_t count; /* processes that fit the options; the rest holds only if it is one */
    uint32_t pid;
    size_t inferences; /* 0 for one that the user named, in a trace that marks none */
    int64_t life_start_ns, life_end_ns;
};

/* The process that a finished pass should have followed, and whether it did so from the start. */
struct choice choice_in_hindsight(const struct timeline *timeline);
bool choice_held_from_start(const struct timeline *timeline, struct choice choice);
void choice_impose(struct timeline *fresh, struct choice choice);

#endif
