/* Slices that cross an edge. They are cut there, and none may then pass for a measurement. */
#include "analyzers/trim/edge_state.h"

static enum slice_role role_of(const struct edges *edges, uint32_t name)
{
    return meaning_of(names_text(edges->names, name), edges->patterns).role;
}

static bool is_measured(const struct edges *edges, uint32_t name)
{
    enum slice_role role = role_of(edges, name);
    return role == ROLE_INFERENCE || role == ROLE_SUBMISSION || role == ROLE_INITIALISATION ||
           role == ROLE_DELEGATION || role == ROLE_ALLOCATION;
}

static void cut_whole_slice(struct edges *edges, const struct event *slice)
{
    int64_t end_ns = slice->time_ns + slice->value;
    const stretch_list *stretches = edges->stretches;
    for (size_t i = stretches_next(stretches, slice->time_ns);
         i < stretches->count && stretches->items[i].start_ns < end_ns; i++) {
        struct event piece = *slice;
        piece.time_ns = MAX(slice->time_ns, edges_time(edges, 2 * i));
        piece.value = MIN(end_ns, edges_time(edges, 2 * i + 1)) - piece.time_ns;
        if (!is_measured(edges, slice->name))
            edges_add_timed(edges, 2 * i, piece);
    }
}

static void follow_end(struct edges *edges, struct tracked_thread *thread, const struct event *end)
{
    for (size_t depth = thread->open.count; depth-- > 0;) {
        uint32_t name = thread->open.items[depth].name;
        if (end->name == NAME_NONE || name == NAME_NONE || end->name == name) {
            edges->open_slices -= thread->open.count - depth;
            thread->open.count = depth;
            return;
        }
    }
}

void open_slices_follow(struct edges *edges, const struct event *event)
{
    if (event->kind == EVENT_SLICE) {
        cut_whole_slice(edges, event);
        return;
    }
    struct tracked_thread *thread = edges_thread(edges, event->subject);
    if (!thread)
        return;
    if (event->kind == EVENT_END && thread->too_deep > 0) {
        thread->too_deep--;
    } else if (event->kind == EVENT_END) {
        follow_end(edges, thread, event);
    } else if (thread->too_deep > 0 || thread->open.count == DEEPEST_SLICE ||
               edges->open_slices == MOST_OPEN_SLICES) {
        thread->too_deep++;
    } else {
        *vector_push(&thread->open) = *event;
        edges->open_slices++;
    }
}

/*
 * A slice that would be timed is begun with no name, so that its part is not taken for a whole. Its
 * end event still needs a beginning.
 */
void open_slices_open(struct edges *edges)
{
    for (size_t i = 0; i < edges->threads.count; i++) {
        const event_list *open = &edges->threads.items[i].open;
        for (size_t depth = 0; depth < open->count; depth++) {
            struct event begin = open->items[depth];
            begin.name = is_measured(edges, begin.name) ? NAME_NONE : begin.name;
            edges_add(edges, edges->next_edge, begin);
        }
    }
}

/*
 * An inference that began in the stretch was written with its name. Ending it here would give it a
 * false time, so it stays open.
 */
void open_slices_close(struct edges *edges)
{
    int64_t start_ns = edges->stretches->items[edges->next_edge / 2].start_ns;
    for (size_t i = 0; i < edges->threads.count; i++) {
        const struct tracked_thread *thread = &edges->threads.items[i];
        bool is_judged = !edges->chosen_pid || !thread->pid || thread->pid == edges->chosen_pid;
        for (size_t depth = thread->open.count; depth-- > 0;) {
            struct event end = thread->open.items[depth];
            if (is_judged && end.time_ns >= start_ns && role_of(edges, end.name) == ROLE_INFERENCE)
                break;
            end.kind = EVENT_END;
            end.name = NAME_NONE;
            edges_add(edges, edges->next_edge, end);
        }
    }
}
