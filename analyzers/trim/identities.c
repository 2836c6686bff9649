/* Threads' names and processes, which a trace may state only once and long before. */
#include "analyzers/trim/edge_state.h"

#include <stdlib.h>

enum { MOST_ANCESTORS = 32 };

void identities_learn(struct edges *edges, const struct event *event)
{
    struct tracked_thread *thread = edges_thread(edges, event->subject);
    if (!thread)
        return;
    uint32_t pid = event->other;
    if (event->kind == EVENT_PROCESS) {
        pid = thread->id;
        thread->is_listed = true;
    } else if (event->kind == EVENT_THREAD_START) {
        const struct tracked_thread *creator = edges_find_thread(edges, event->other);
        uint32_t creator_pid = creator ? creator->pid : 0;
        pid = event->detail ? creator_pid : thread->id;
        thread->parent = event->detail ? 0 : creator_pid;
    } else if (event->detail == ONLY_CLAIMED && thread->pid) {
        return;
    } else if (event->name) {
        thread->name = event->name;
    }
    thread->pid = pid ? pid : thread->pid;
    struct tracked_thread *main_thread = edges_thread(edges, pid);
    if (main_thread && main_thread->pid == 0)
        main_thread->pid = pid;
}

/* A process goes by its main thread's name, and belongs to the workload through its parents. */
static void mark_processes(struct edges *edges)
{
    for (size_t i = 0; i < edges->threads.count; i++) {
        const struct tracked_thread *thread = &edges->threads.items[i];
        struct tracked_thread *process =
            thread->appears ? edges_find_thread(edges, thread->pid) : NULL;
        for (int depth = 0; process && depth < MOST_ANCESTORS; depth++) {
            process->appears = true;
            process = process->is_listed ? NULL : edges_find_thread(edges, process->parent);
        }
    }
}

void identities_restate(struct edges *edges)
{
    /* Nothing came before a stretch that starts with the trace. */
    if (edges->stretches->items[0].start_ns <= -LATEST_TIME_NS)
        return;
    event_list rest = edges->lists[0];
    edges->lists[0] = (event_list){0};
    mark_processes(edges);
    for (size_t i = 0; i < edges->threads.count; i++) {
        const struct tracked_thread *thread = &edges->threads.items[i];
        struct event event = {.subject = thread->id, .name = thread->name, .from_kernel = true};
        if (thread->appears && thread->parent && !thread->is_listed) {
            event.kind = EVENT_PROCESS;
            event.other = thread->parent;
            edges_add(edges, 0, event);
        }
        event.kind = EVENT_THREAD;
        event.other = thread->pid;
        if (thread->appears && (thread->name || thread->pid))
            edges_add(edges, 0, event);
    }
    for (size_t i = 0; i < rest.count; i++)
        *vector_push(&edges->lists[0]) = rest.items[i];
    free(rest.items);
}
