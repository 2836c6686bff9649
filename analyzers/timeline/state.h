/*
 * What this folder's modules know of the events so far: sums for the whole trace, and for the time
 * when the chosen process was in an inference. Private to this folder; summarise.h is the way in.
 */
#ifndef PERFGATE_ANALYZERS_TIMELINE_STATE_H
#define PERFGATE_ANALYZERS_TIMELINE_STATE_H

#include "analyzers/timeline/clip_pool.h"
#include "analyzers/timeline/energy.h"
#include "analyzers/timeline/meaning.h"
#include "analyzers/timeline/summary.h"
#include "analyzers/timeline/tally.h"
#include "analyzers/traces/event.h"
#include "analyzers/traces/names.h"

/* More threads than this that want a CPU count as this many. */
enum { MOST_DEMAND = 256 };

#define NO_INDEX UINT32_MAX

enum thread_state { THREAD_UNKNOWN, THREAD_ASLEEP, THREAD_RUNNABLE, THREAD_RUNNING };

static inline bool wants_cpu(enum thread_state state)
{
    return state == THREAD_RUNNING || state == THREAD_RUNNABLE;
}

struct open_slice {
    int64_t start_ns;
    int64_t end_ns; /* INT64_MAX until its end event */
    uint32_t name;
    uint32_t op_index; /* its position among the operators, or NO_INDEX */
    bool is_inference; /* outermost on its track */
};

/* The memory of a process. Kept on its main thread, from its first memory event. */
struct process_memory_state {
    int64_t bytes[MEMORY_KIND_COUNT];
    unsigned seen; /* a bit for each kind */
    int64_t level_bytes, high_since_peak_bytes, peak_anonymous_bytes, peak_heap_bytes;
};

/* A thread, or another track of slices. A main thread also stands for its process. */
struct thread {
    /* What scheduling touches comes first, to share a cache line. */
    uint8_t state;
    bool is_worker;     /* does the workload's computing */
    bool in_workload;   /* belongs to the chosen process, or to a descendant */
    bool wait_is_extra; /* its present wait is one that Perfetto's trace processor leaves out */
    uint16_t cpu;
    bool is_followed; /* it is among `followed` */
    uint32_t id;
    int64_t since_ns, since_inside_ns, since_contended_ns;
    int64_t running_ns, runnable_ns, extra_runnable_ns;

    uint32_t pid, parent; /* 0 if unknown */
    /* A main thread depends on its parent, and any other on its process. Positions count from 1. */
    uint32_t depends_on, previous_sibling, next_sibling;
    uint32_t name, process_name;
    uint32_t worker_number; /* its position in `clips.workers`, if it has been one */
    int64_t first_ran_ns;   /* 0 if it never did */
    size_t inference_count;
    bool runs_inferences, applied_a_delegate, has_been_worker;
    int64_t initialisation_ns;
    VECTOR(struct open_slice) slices;
    size_t slices_too_deep;
    bool has_whole_slices;
    int64_t running_total_ns, waiting_total_ns;
    int64_t first_cpu_time_ns, first_cpu_time_at_ns, cpu_time_ns, cpu_time_at_ns;
    bool has_cpu_time;
    struct process_memory_state *memory;
};

struct cpu {
    uint32_t running; /* a thread's position, NO_INDEX for idle */
    bool known;       /* `running` can be trusted */
    bool counted;     /* and so can `since_ns` */
    bool used_by_workers;
    int64_t since_ns;
    int64_t speeds[SPEED_KIND_COUNT], top_frequency_seen, frequency_khz;
};

/* A clock that advances only while something holds. */
struct stopwatch {
    bool going;
    int64_t started_ns, total_ns;
};

static inline int64_t stopwatch_read(const struct stopwatch *watch, int64_t now_ns)
{
    return watch->going ? watch->total_ns + (now_ns - watch->started_ns) : watch->total_ns;
}

static inline void stopwatch_set(struct stopwatch *watch, bool going, int64_t now_ns)
{
    *watch = (struct stopwatch){going, now_ns, stopwatch_read(watch, now_ns)};
}

enum { CHECKPOINT_COUNT = 10, RECENT_TIMES = 31 };

struct operator_state {
    uint32_t name;
    int64_t pending[OPERATOR_COLUMNS]; /* in inferences that have not ended yet */
    bool is_pending;
    float recent_ns[RECENT_TIMES]; /* a ring, by the count of inferences in which it ran */
    size_t runs;
};

struct name_state {
    uint8_t role;
    bool classified, from_tflite, is_invoke;
    uint32_t op_index;
    int64_t count, total_ns; /* of finished slices on threads */
};

struct open_inference {
    uint32_t track; /* a thread's position, or NO_INDEX for an async slice */
    int64_t async_key;
    size_t number;
    int64_t start_ns, end_ns;
    int64_t busy_until_ns;  /* when its last operator ended */
    int64_t invoke_end_ns;  /* of TFLite's Invoke, inside a user's section; INT64_MAX if none */
    int64_t preparation_ns; /* initialisation inside it, which is not its time */
    bool damaged;
};

enum { TIME_BUCKETS = 256 };

struct footprint {
    struct map address_spaces; /* to a thread's position */
    bool seen;
    int64_t level_bytes;
    memory_stretch_list by_inference; /* each runs until the next inference starts */
    struct memory_stretch after_last;
    int64_t last_end_ns;
    memory_stretch_list by_time;
    int64_t bucket_ns;
    uint32_t rising_operator;
    int64_t rising_bytes, best_rising_bytes;
};

struct timeline {
    const struct names *names;
    const struct trace_options *options;
    VECTOR(struct thread) threads;
    struct map thread_positions;
    struct map first_dependants; /* by a process's id; see `depends_on` */
    VECTOR(uint32_t) followed;   /* every thread whose state is known, and some others */
    VECTOR(struct name_state) name_states;
    struct cpu cpus[MOST_CPUS];
    size_t cpus_switched; /* one more than the highest that has had a switch */

    int64_t recording_start_ns, first_ns, last_ns;
    int64_t slices_reach_ns; /* from the first event to the latest end of a whole slice */
    bool has_events, has_totals;
    /* Something was learnt after it was needed, so a second pass would give another answer. */
    bool learnt_too_late;
    uint32_t chosen_pid; /* 0 until an inference is seen */
    bool has_chosen;
    bool spans_whole_trace; /* the process marks no inferences, so all its life counts as one */
    int64_t life_start_ns, life_end_ns; /* the first is INT64_MAX but while that has yet to begin */
    int64_t first_switch_ns, last_switch_ns;

    size_t sched_switches, unfinished_slices, stray_ends, dropped_inferences, broken_inferences;
    int64_t losses[LOSS_KIND_COUNT], placed_losses;
    unsigned passed_limits;
    size_t stacked_slices; /* the room that all tracks have taken for open ones */

    VECTOR(struct open_inference) open_inferences;
    int64_t next_inference_end_ns;
    struct stopwatch inside, contended; /* in an inference; and with a worker waiting */
    size_t workers_wanting, workers_waiting;
    int64_t demand_since_ns; /* on the `inside` clock */
    int64_t sample_ns, sample_inside_ns;
    bool sample_counts;

    inference_list inferences;
    size_t inference_count;
    bool saw_tflite_inference;
    VECTOR(struct operator_state) operators;
    VECTOR(uint32_t) pending_operators;
    struct open_slice current_operator;
    struct tally tally, checkpoints[CHECKPOINT_COUNT];
    size_t checkpoint_count;
    struct footprint footprint;
    struct clips clips;
    struct power_rails rails;
};

/* The present state of a thread that is running or runnable, up to now. */
static inline struct mark mark_of_state(const struct timeline *timeline,
                                        const struct thread *thread, int64_t now_ns)
{
    return (struct mark){thread->since_ns, now_ns, (uint32_t)(thread - timeline->threads.items),
                         thread->cpu,
                         thread->state == THREAD_RUNNING ? MARK_RUNNING : MARK_WAITING};
}

/* A thread whose process is unknown stands for one of its own. */
static inline uint32_t process_of(const struct thread *thread)
{
    return thread->pid ? thread->pid : thread->id;
}

#endif
