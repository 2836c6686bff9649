/* Who each thread is, and whether it works for the chosen process. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_THREADS_H
#define PERFGATE_ANALYZERS_TIMELINE_THREADS_H

#include "analyzers/timeline/state.h"

/* Positions stay valid; pointers hold until another thread is added. */
uint32_t threads_add(struct timeline *timeline, uint32_t id);
void threads_learn(struct timeline *timeline, const struct event *event);
void threads_set_process(struct timeline *timeline, uint32_t position, uint32_t pid);
void threads_link(struct timeline *timeline,
                  uint32_t position); /* after `pid` or `parent` changed */
void threads_classify(struct timeline *timeline, uint32_t position);
void threads_classify_all(struct timeline *timeline);
const struct thread *threads_find(const struct timeline *timeline, uint32_t id);
const char *threads_process_name(const struct timeline *timeline, uint32_t pid);
bool threads_process_is_wanted(const struct timeline *timeline, uint32_t pid);

/* The position of a thread, added if new. NO_INDEX past the limit. */
static inline uint32_t threads_position(struct timeline *timeline, uint32_t id)
{
    uint32_t position = map_get(&timeline->thread_positions, id);
    return position != MAP_MISSING ? position : threads_add(timeline, id);
}

#endif
