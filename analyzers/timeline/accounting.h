/* Charges each thread's running and waiting to the tally as its state changes. Most of it is
 * inline, since every context switch comes through here. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_ACCOUNTING_H
#define PERFGATE_ANALYZERS_TIMELINE_ACCOUNTING_H

#include "analyzers/timeline/state.h"

static inline void settle_demand(struct timeline *timeline, int64_t now_ns)
{
    int64_t inside_ns = stopwatch_read(&timeline->inside, now_ns);
    if (inside_ns != timeline->demand_since_ns)
        tally_add(&timeline->tally, TALLY_DEMAND, MIN(timeline->workers_wanting, MOST_DEMAND),
                  inside_ns - timeline->demand_since_ns);
    timeline->demand_since_ns = inside_ns;
}

static inline void count_worker(struct timeline *timeline, enum thread_state from,
                                enum thread_state to, int64_t now_ns)
{
    settle_demand(timeline, now_ns);
    timeline->workers_wanting += (size_t)wants_cpu(to) - (size_t)wants_cpu(from);
    timeline->workers_waiting +=
        (size_t)(to == THREAD_RUNNABLE) - (size_t)(from == THREAD_RUNNABLE);
    stopwatch_set(&timeline->contended, timeline->inside.going && timeline->workers_waiting > 0,
                  now_ns);
}

static inline void tally_running(struct timeline *timeline, uint16_t cpu, int64_t length_ns)
{
    int64_t khz = timeline->cpus[cpu].frequency_khz, length_us = length_ns / 1000;
    tally_add(&timeline->tally, TALLY_CPUS, cpu, length_ns);
    if (khz <= 0 || khz > INT32_MAX || length_us < 0 || length_us > INT32_MAX)
        return;
    tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_CLOCKED_US, length_us);
    tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_KHZ_US, khz * length_us);
}

/* Put the part of the thread's present state that fell within inferences into the tally. */
static inline void tally_state(struct timeline *timeline, struct thread *thread, int64_t now_ns)
{
    int64_t inside_ns = stopwatch_read(&timeline->inside, now_ns);
    if (inside_ns == thread->since_inside_ns)
        return;
    int64_t contended_ns = stopwatch_read(&timeline->contended, now_ns);
    int64_t length_ns = inside_ns - thread->since_inside_ns;
    size_t row = (size_t)(thread - timeline->threads.items) * USE_COLUMNS;
    if (thread->state == THREAD_RUNNABLE) {
        tally_add(&timeline->tally, TALLY_THREADS, row + USE_WAITING, length_ns);
    } else if (thread->state == THREAD_RUNNING) {
        tally_add(&timeline->tally, TALLY_THREADS, row + USE_RUNNING, length_ns);
        if (thread->is_worker)
            tally_running(timeline, thread->cpu, length_ns);
        else if (timeline->cpus[thread->cpu].used_by_workers)
            tally_add(&timeline->tally, TALLY_THREADS, row + USE_DISPLACING,
                      contended_ns - thread->since_contended_ns);
    }
    thread->since_inside_ns = inside_ns;
    thread->since_contended_ns = contended_ns;
}

void accounting_follow(struct timeline *timeline, struct thread *thread);

static inline void enter_state(struct timeline *timeline, struct thread *thread,
                               enum thread_state state, int64_t now_ns)
{
    tally_state(timeline, thread, now_ns);
    if (thread->is_worker) {
        if (wants_cpu(thread->state))
            clips_add(&timeline->clips, mark_of_state(timeline, thread, now_ns));
        count_worker(timeline, thread->state, state, now_ns);
        clips_note_waiting(&timeline->clips, thread->worker_number);
    }
    if (__builtin_expect(!thread->is_followed, 0))
        accounting_follow(timeline, thread);
    thread->state = (uint8_t)state;
    thread->since_ns = now_ns;
}

/* For a state that the events have shown to be wrong: none of it is counted. */
static inline void forget_state(struct timeline *timeline, struct thread *thread, int64_t now_ns)
{
    if (thread->is_worker)
        count_worker(timeline, thread->state, THREAD_UNKNOWN, now_ns);
    thread->state = THREAD_UNKNOWN;
}

void accounting_set_worker(struct timeline *timeline, struct thread *thread, bool is_worker);
void accounting_set_inside(struct timeline *timeline, bool inside, int64_t now_ns);
void accounting_settle_all(struct timeline *timeline, int64_t now_ns);

#endif
