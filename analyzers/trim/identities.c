/* Threads' names and processes, which a trace may state only once and long before. */
#include "analyzers/trim/followed.h"

#include <stdlib.h>

enum { MOST_ANCESTORS = 32 };

static struct followed *find_thread(const struct edges *edges, uint32_t id)
{
    uint32_t position = map_get(&edges->thread_positions, id);
    return position == MAP_MISSING ? NULL : &edges->threads.items[position];
}

struct followed *followed_thread(struct edges *edges, uint32_t id)
{
    struct followed *thread = find_thread(edges, id);
    if (thread || id == 0 || id == SUBJECT_IMPLIED || edges->threads.count == MOST_TRACKS)
        return thread;
    map_put(&edges->thread_positions, id, (uint32_t)edges->threads.count);
    thread = vector_push(&edges->threads);
    thread->id = id;
    return thread;
}

const char *edges_thread_name(const struct edges *edges, uint32_t tid)
{
    const struct followed *thread = find_thread(edges, tid);
    return tid == 0 ? "swapper" : thread ? names_text(edges->names, thread->name) : "";
}

uint32_t edges_process_of(const struct edges *edges, uint32_t tid)
{
    const struct followed *thread = find_thread(edges, tid);
    return thread ? thread->pid : 0;
}

void edges_suggest_name(struct edges *edges, uint32_t tid, uint32_t name)
{
    struct followed *thread = followed_thread(edges, tid);
    if (thread && thread->name == NAME_NONE)
        thread->name = name;
}

void identities_learn(struct edges *edges, const struct event *event)
{
    struct followed *thread = followed_thread(edges, event->subject);
    if (!thread)
        return;
    uint32_t pid = event->other;
    if (event->kind == EVENT_PROCESS) {
        pid = thread->id;
        thread->is_listed = true;
    } else if (event->kind == EVENT_THREAD_START) {
        uint32_t creator_pid = edges_process_of(edges, event->other);
        pid = event->detail ? creator_pid : thread->id;
        thread->parent = event->detail ? 0 : creator_pid;
    } else if (event->detail == ONLY_CLAIMED && thread->pid) {
        return;
    } else if (event->name) {
        thread->name = event->name;
    }
    thread->pid = pid ? pid : thread->pid;
    struct followed *main_thread = followed_thread(edges, pid);
    if (main_thread && main_thread->pid == 0)
        main_thread->pid = pid;
}

static void mark(struct edges *edges, uint32_t tid)
{
    struct followed *thread = find_thread(edges, tid);
    if (thread)
        thread->appears = true;
}

void identities_note_appearance(struct edges *edges, const struct event *event)
{
    if (event->from_kernel)
        mark(edges, event->subject);
    if (event->kind == EVENT_SWITCH || event->kind == EVENT_THREAD_START)
        mark(edges, event->other);
}

/* A process goes by its main thread's name, and belongs to the workload through its parents. */
static void mark_processes(struct edges *edges)
{
    for (size_t i = 0; i < edges->threads.count; i++) {
        const struct followed *thread = &edges->threads.items[i];
        struct followed *process = thread->appears ? find_thread(edges, thread->pid) : NULL;
        for (int depth = 0; process && depth < MOST_ANCESTORS; depth++) {
            process->appears = true;
            process = process->is_listed ? NULL : find_thread(edges, process->parent);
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
        const struct followed *thread = &edges->threads.items[i];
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
