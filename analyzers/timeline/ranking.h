/* Threads, processes and names in order of some measure. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_RANKING_H
#define PERFGATE_ANALYZERS_TIMELINE_RANKING_H

#include "analyzers/timeline/state.h"

struct ranked {
    int64_t size;
    uint32_t id;
};
typedef VECTOR(struct ranked) ranking;
typedef int64_t thread_measure(const struct thread *thread);

/* Sort largest first, and cut to `most`. */
void ranking_keep_largest(ranking *entries, size_t most);
/* The processes that have any of a measure, largest first: their threads' sum, or their highest. */
ranking ranking_of_processes(const struct timeline *timeline, thread_measure *measure, bool summed);
ranking ranking_by_inferences(const struct timeline *timeline);

#endif
