#include "analyzers/timeline/scheduling.h"

#include "analyzers/timeline/accounting.h"
#include "analyzers/timeline/threads.h"

static inline void leave_cpu(struct timeline *timeline, struct cpu *cpu, uint32_t position,
                             const struct event *event)
{
    if (cpu->known && cpu->running != NO_INDEX) {
        struct thread *expected = &timeline->threads.items[cpu->running];
        if (cpu->running == position)
            accumulate(&expected->running_ns, cpu->counted ? event->time_ns - cpu->since_ns : 0);
        else if (expected->state == THREAD_RUNNING && expected->cpu == event->cpu)
            forget_state(timeline, expected, event->time_ns);
    }
    if (position == NO_INDEX)
        return;
    struct thread *thread = &timeline->threads.items[position];
    if (thread->state != THREAD_RUNNING)
        forget_state(timeline, thread, event->time_ns);
    else if (cpu->used_by_workers && !thread->is_worker)
        clips_add(&timeline->clips, mark_of_state(timeline, thread, event->time_ns));
    enter_state(timeline, thread,
                event->detail == LEAVES_RUNNABLE ? THREAD_RUNNABLE : THREAD_ASLEEP, event->time_ns);
}

__attribute__((flatten)) void scheduling_switch(struct timeline *timeline,
                                                const struct event *event)
{
    struct cpu *cpu = &timeline->cpus[event->cpu];
    bool implied = event->subject == SUBJECT_IMPLIED;
    uint32_t previous = implied          ? cpu->running
                        : event->subject ? threads_position(timeline, event->subject)
                                         : NO_INDEX;
    uint32_t next = event->other ? threads_position(timeline, event->other) : NO_INDEX;
    bool counted = !implied || cpu->known;
    if (counted) {
        leave_cpu(timeline, cpu, previous, event);
        timeline->first_switch_ns =
            timeline->sched_switches++ ? timeline->first_switch_ns : event->time_ns;
        timeline->last_switch_ns = event->time_ns;
    }
    if (!cpu->counted)
        timeline->cpus_switched = MAX(timeline->cpus_switched, (size_t)event->cpu + 1);
    cpu->running = next;
    cpu->known = true;
    cpu->counted = counted;
    cpu->since_ns = event->time_ns;
    if (next == NO_INDEX)
        return;

    struct thread *thread = &timeline->threads.items[next];
    if (thread->state == THREAD_RUNNABLE)
        accumulate(thread->wait_is_extra || !counted ? &thread->extra_runnable_ns
                                                     : &thread->runnable_ns,
                   event->time_ns - thread->since_ns);
    thread->wait_is_extra = false;
    enter_state(timeline, thread, THREAD_RUNNING, event->time_ns);
    thread->cpu = event->cpu;
    thread->first_ran_ns = thread->first_ran_ns ? thread->first_ran_ns : event->time_ns;
    cpu->used_by_workers |= thread->is_worker;
}

/*
 * Waits that Perfetto's trace processor leaves out. They count in every check, but are summed
 * apart, so that totals can be compared with Perfetto's.
 */
static inline bool perfetto_ignores(const struct timeline *timeline, const struct thread *thread,
                                    const struct event *wake)
{
    bool races_its_sleep = thread->since_ns == wake->time_ns && thread->cpu != wake->cpu;
    bool precedes_first_switch =
        wake->detail == WAKE_STARTED_COMPACT && !timeline->cpus[wake->cpu].known;
    return wake->detail == WAKE_COMPLETED || races_its_sleep || precedes_first_switch;
}

__attribute__((flatten)) void scheduling_wake(struct timeline *timeline, const struct event *event)
{
    uint32_t position = event->subject ? threads_position(timeline, event->subject) : NO_INDEX;
    if (position == NO_INDEX)
        return;
    struct thread *thread = &timeline->threads.items[position];
    if (wants_cpu(thread->state))
        return;
    thread->wait_is_extra = event->kind == EVENT_WAKE && perfetto_ignores(timeline, thread, event);
    enter_state(timeline, thread, THREAD_RUNNABLE, event->time_ns);
}

/*
 * The sampler reads every thread's totals at once, in rounds. A round counts if an inference ran
 * since the round before.
 */
static void start_round(struct timeline *timeline, int64_t now_ns)
{
    int64_t inside_ns = stopwatch_read(&timeline->inside, now_ns);
    timeline->sample_counts = inside_ns > timeline->sample_inside_ns;
    if (timeline->sample_counts)
        tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_SAMPLED_NS,
                  now_ns - (timeline->has_totals ? timeline->sample_ns : timeline->first_ns));
    timeline->has_totals = true;
    timeline->sample_ns = now_ns;
    timeline->sample_inside_ns = inside_ns;
}

void scheduling_total(struct timeline *timeline, const struct event *event)
{
    uint32_t position = threads_position(timeline, event->subject);
    if (position == NO_INDEX)
        return;
    if (!timeline->has_totals || event->time_ns != timeline->sample_ns)
        start_round(timeline, event->time_ns);
    struct thread *thread = &timeline->threads.items[position];
    bool running = event->kind == EVENT_RUNNING_TOTAL;
    int64_t *total_ns = running ? &thread->running_total_ns : &thread->waiting_total_ns;
    size_t cell =
        (size_t)position * USE_COLUMNS + (running ? USE_SAMPLED_RUNNING : USE_SAMPLED_WAITING);
    if (timeline->sample_counts && event->value > *total_ns)
        tally_add(&timeline->tally, TALLY_THREADS, cell,
                  wrapping_difference(event->value, *total_ns));
    *total_ns = event->value;
}

void scheduling_cpu_time(struct timeline *timeline, const struct event *event)
{
    uint32_t position = threads_position(timeline, event->subject);
    if (position == NO_INDEX)
        return;
    struct thread *process = &timeline->threads.items[position];
    if (!process->has_cpu_time) {
        process->first_cpu_time_ns = event->value;
        process->first_cpu_time_at_ns = event->time_ns;
    }
    process->has_cpu_time = true;
    process->cpu_time_ns = event->value;
    process->cpu_time_at_ns = event->time_ns;
}

/*
 * Whatever was lost may have run or woken any thread, so only those running elsewhere are certain.
 */
void scheduling_lose_track(struct timeline *timeline, const struct event *event)
{
    size_t kept = 0;
    for (size_t i = 0; i < timeline->followed.count; i++) {
        struct thread *thread = &timeline->threads.items[timeline->followed.items[i]];
        thread->is_followed = thread->state == THREAD_RUNNING && thread->cpu != event->cpu;
        if (thread->is_followed)
            timeline->followed.items[kept++] = timeline->followed.items[i];
        else
            forget_state(timeline, thread, event->time_ns);
    }
    timeline->followed.count = kept;
    timeline->cpus[event->cpu].known = false;
}
