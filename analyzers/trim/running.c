/* Who runs on each CPU, and who waits for one. Far from a stretch, most switches are not shown. */
#include "analyzers/trim/edge_state.h"

static void enter(struct tracked_thread *thread, int state, const struct event *event)
{
    thread->state = state;
    thread->cpu = event->cpu;
    thread->since_ns = event->time_ns;
}

static void follow_switch(struct edges *edges, const struct event *event)
{
    struct tracked_cpu *cpu = &edges->cpus[event->cpu];
    bool implied = event->subject == SUBJECT_IMPLIED;
    struct tracked_thread *thread = edges_thread(edges, implied ? cpu->running : event->subject);
    if (thread && (!implied || (thread->state == TRACKED_RUNNING && thread->cpu == event->cpu)))
        enter(thread, event->detail == LEAVES_RUNNABLE ? TRACKED_RUNNABLE : TRACKED_ASLEEP, event);
    cpu->running = event->other;
    cpu->known = true;
    if ((thread = edges_thread(edges, event->other)))
        enter(thread, TRACKED_RUNNING, event);
}

static void follow_loss(struct edges *edges, const struct event *event)
{
    struct tracked_cpu *cpu = &edges->cpus[event->cpu];
    cpu->running = 0;
    cpu->known = false;
    cpu->is_losing = event->value == 0 && edges_are_inside(edges);
    edges->last_loss_ns = event->time_ns;
}

void running_follow(struct edges *edges, const struct event *event)
{
    if (event->kind == EVENT_SWITCH) {
        follow_switch(edges, event);
    } else if (event->kind == EVENT_LOSS) {
        follow_loss(edges, event);
    } else {
        struct tracked_thread *thread = edges_thread(edges, event->subject);
        if (thread &&
            (thread->state != TRACKED_RUNNING || edges->cpus[thread->cpu].running != thread->id))
            enter(thread, TRACKED_RUNNABLE, event);
    }
}

static bool is_waiting(const struct edges *edges, const struct tracked_thread *thread)
{
    int64_t start_ns = edges->stretches->items[edges->next_edge / 2].start_ns;
    return thread->state == TRACKED_RUNNABLE && thread->since_ns >= start_ns - LEAD_IN_NS &&
           thread->since_ns >= MAX(edges->last_loss_ns, edges->recording_start_ns);
}

static void add_switch(struct edges *edges, uint16_t cpu, uint32_t previous, uint32_t next)
{
    edges_add(edges, edges->next_edge,
              (struct event){.kind = EVENT_SWITCH,
                             .cpu = cpu,
                             .subject = previous,
                             .detail = previous ? LEAVES_ASLEEP : LEAVES_RUNNABLE,
                             .other = next,
                             .from_kernel = true});
}

void running_open(struct edges *edges)
{
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) {
        const struct tracked_thread *thread = edges_thread(edges, edges->cpus[cpu].running);
        if (!thread || thread->state != TRACKED_RUNNING)
            edges->cpus[cpu].running = 0;
        if (edges->cpus[cpu].known)
            add_switch(edges, (uint16_t)cpu, 0, edges->cpus[cpu].running);
    }
    for (size_t i = 0; i < edges->threads.count; i++) {
        const struct tracked_thread *thread = &edges->threads.items[i];
        if (is_waiting(edges, thread))
            edges_add(edges, edges->next_edge,
                      (struct event){.kind = EVENT_WAKE,
                                     .cpu = thread->cpu,
                                     .subject = thread->id,
                                     .from_kernel = true});
    }
}

void running_close(struct edges *edges)
{
    for (size_t i = 0; i < MOST_CPUS; i++) {
        struct tracked_cpu *cpu = &edges->cpus[i];
        if (cpu->is_losing)
            edges_add(edges, edges->next_edge,
                      (struct event){.kind = EVENT_LOSS, .cpu = (uint16_t)i, .from_kernel = true});
        if (cpu->running || cpu->is_losing)
            add_switch(edges, (uint16_t)i, cpu->running, 0);
        cpu->is_losing = false;
    }
    /*
     * A wait ends only when its thread runs. So run each waiting thread for no time, or its wait
     * would reach into the next stretch.
     */
    bool is_last = edges->next_edge / 2 + 1 == edges->stretches->count;
    for (size_t i = 0; i < edges->threads.count && !is_last; i++) {
        const struct tracked_thread *thread = &edges->threads.items[i];
        if (!is_waiting(edges, thread))
            continue;
        add_switch(edges, thread->cpu, 0, thread->id);
        add_switch(edges, thread->cpu, thread->id, 0);
    }
}
