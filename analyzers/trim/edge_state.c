#include "analyzers/trim/edge_state.h"

struct tracked_thread *edges_find_thread(const struct edges *edges, uint32_t id)
{
    uint32_t position = map_get(&edges->thread_positions, id);
    return position == MAP_MISSING ? NULL : &edges->threads.items[position];
}

struct tracked_thread *edges_thread(struct edges *edges, uint32_t id)
{
    struct tracked_thread *thread = edges_find_thread(edges, id);
    if (thread || id == 0 || id == SUBJECT_IMPLIED || edges->threads.count == MOST_TRACKS)
        return thread;
    map_put(&edges->thread_positions, id, (uint32_t)edges->threads.count);
    thread = vector_push(&edges->threads);
    thread->id = id;
    return thread;
}

static void mark(struct edges *edges, uint32_t tid)
{
    struct tracked_thread *thread = edges_find_thread(edges, tid);
    if (thread)
        thread->appears = true;
}

void edges_note_appearance(struct edges *edges, const struct event *event)
{
    if (event->from_kernel)
        mark(edges, event->subject);
    if (event->kind == EVENT_SWITCH || event->kind == EVENT_THREAD_START)
        mark(edges, event->other);
}

int64_t edges_time(const struct edges *edges, size_t edge)
{
    const struct stretch *stretch = &edges->stretches->items[edge / 2];
    return edge % 2 == 0 ? stretch->start_ns - 1 : stretch->end_ns + 1;
}

void edges_add_timed(struct edges *edges, size_t edge, struct event event)
{
    if (++edges->event_count > MOST_EDGE_EVENTS)
        return;
    edges_note_appearance(edges, &event);
    *vector_push(&edges->lists[edge]) = event;
}

void edges_add(struct edges *edges, size_t edge, struct event event)
{
    event.time_ns = edges_time(edges, edge);
    edges_add_timed(edges, edge, event);
}
