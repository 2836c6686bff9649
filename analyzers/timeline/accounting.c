#include "analyzers/timeline/accounting.h"

void accounting_follow(struct timeline *timeline, struct thread *thread)
{
    thread->is_followed = true;
    *vector_push(&timeline->followed) = (uint32_t)(thread - timeline->threads.items);
}

void accounting_set_worker(struct timeline *timeline, struct thread *thread, bool is_worker)
{
    tally_state(timeline, thread, timeline->last_ns);
    count_worker(timeline, is_worker ? THREAD_UNKNOWN : thread->state,
                 is_worker ? thread->state : THREAD_UNKNOWN, timeline->last_ns);
    thread->is_worker = is_worker;
    if (is_worker && !thread->has_been_worker) {
        thread->worker_number = (uint32_t)timeline->clips.workers.count;
        *vector_push(&timeline->clips.workers) = (uint32_t)(thread - timeline->threads.items);
    }
    thread->has_been_worker |= is_worker;
    if (thread->has_been_worker)
        clips_note_waiting(&timeline->clips, thread->worker_number);
    if (is_worker && thread->state == THREAD_RUNNING)
        timeline->cpus[thread->cpu].used_by_workers = true;
}

void accounting_set_inside(struct timeline *timeline, bool inside, int64_t now_ns)
{
    stopwatch_set(&timeline->inside, inside, now_ns);
    stopwatch_set(&timeline->contended, inside && timeline->workers_waiting > 0, now_ns);
}

void accounting_settle_all(struct timeline *timeline, int64_t now_ns)
{
    settle_demand(timeline, now_ns);
    for (size_t i = 0; i < timeline->threads.count; i++)
        tally_state(timeline, &timeline->threads.items[i], now_ns);
}
