/* The state of threads, CPUs and counters so far, from which the edges are made. See edges.h. */
#ifndef PERFGATE_ANALYZERS_TRIM_EDGE_STATE_H
#define PERFGATE_ANALYZERS_TRIM_EDGE_STATE_H

#include "analyzers/timeline/meaning.h"
#include "analyzers/traces/names.h"
#include "analyzers/trim/binder.h"
#include "analyzers/trim/edge_events.h"
#include "analyzers/trim/stretches.h"

/* Counters and open slices beyond these limits are not repeated at the edges. */
enum { MOST_LEVELS = 1 << 18, MOST_OPEN_SLICES = 1 << 19 };

/* A thread, or another track of slices. */
struct tracked_thread {
    uint32_t id, pid, parent, name;
    bool is_listed; /* as a process, in a table that the excerpt keeps */
    bool appears;   /* in the excerpt's kernel events */
    enum { TRACKED_ASLEEP, TRACKED_RUNNABLE, TRACKED_RUNNING } state;
    uint16_t cpu;
    int64_t since_ns;
    event_list open; /* the BEGIN of each open slice */
    size_t too_deep;
};

struct tracked_cpu {
    uint32_t running;
    bool known, is_losing; /* `is_losing` while a loss of events lasts */
    int64_t top_frequency;
};

/* The latest reading of one counter. */
struct level {
    struct event event;
    uint64_t serial;  /* orders readings of one instant */
    size_t next_edge; /* the first after it */
    bool was_dropped;
};

struct edges {
    const stretch_list *stretches;
    const struct names *names;
    const struct slice_patterns *patterns;
    uint32_t chosen_pid;
    event_list *lists; /* one for each edge */
    size_t next_edge, event_count;

    VECTOR(struct tracked_thread) threads;
    struct map thread_positions;
    size_t open_slices;
    struct binder_calls binder_calls;
    struct tracked_cpu cpus[MOST_CPUS];
    int64_t recording_start_ns, last_loss_ns;

    VECTOR(struct level) levels;
    struct map level_positions, address_spaces;
    uint64_t readings;
};

static inline bool edges_are_inside(const struct edges *edges)
{
    return edges->next_edge % 2 == 1;
}

int64_t edges_time(const struct edges *edges, size_t edge);
void edges_add(struct edges *edges, size_t edge, struct event event); /* at the edge's time */
void edges_add_timed(struct edges *edges, size_t edge, struct event event);

/* NULL if it is unknown. */
struct tracked_thread *edges_find_thread(const struct edges *edges, uint32_t id);

/* Adds it if it is new. NULL for 0, and past the limit. */
struct tracked_thread *edges_thread(struct edges *edges, uint32_t id);

/* Note that the event's threads appear in the excerpt, which must then name them. */
void edges_note_appearance(struct edges *edges, const struct event *event);

/* identities.c */
void identities_learn(struct edges *edges, const struct event *event);
/* Put the threads and processes that appear in the excerpt at the start of edge 0. */
void identities_restate(struct edges *edges);

/* running.c */
void running_follow(struct edges *edges, const struct event *event);
void running_open(struct edges *edges);
void running_close(struct edges *edges);

/* levels.c */
void levels_follow(struct edges *edges, const struct event *event);
void levels_open(struct edges *edges);
void levels_finish(struct edges *edges);

/* open_slices.c */
void open_slices_follow(struct edges *edges, const struct event *event);
void open_slices_open(struct edges *edges);
void open_slices_close(struct edges *edges);

#endif
