#include "analyzers/trim/edges.h"

#include "analyzers/trim/edge_state.h"

#include <stdlib.h>

static size_t edge_count(const struct edges *edges)
{
    return 2 * edges->stretches->count;
}

struct edges *edges_new(const struct trim_options *trim_options, const struct names *names)
{
    struct edges *edges = xcalloc(1, sizeof *edges);
    edges->stretches = trim_options->stretches;
    edges->names = names;
    edges->patterns = trim_options->patterns;
    edges->chosen_pid = trim_options->pid;
    edges->binder_calls.cut = trim_options->cut_transactions;
    edges->lists = xcalloc(edge_count(edges), sizeof *edges->lists);
    edges->recording_start_ns = edges->last_loss_ns = INT64_MIN;
    return edges;
}

void edges_free(struct edges *edges)
{
    for (size_t i = 0; i < edge_count(edges); i++)
        free(edges->lists[i].items);
    for (size_t i = 0; i < edges->threads.count; i++)
        free(edges->threads.items[i].open.items);
    free(edges->lists);
    free(edges->binder_calls.open.items);
    free(edges->threads.items);
    free(edges->levels.items);
    map_release(&edges->thread_positions);
    map_release(&edges->level_positions);
    map_release(&edges->address_spaces);
    free(edges);
}

/* An edge that no event follows is the trace's own end, and is left as it is. */
static void pass_edges_before(struct edges *edges, int64_t time_ns)
{
    for (; edges->next_edge < edge_count(edges); edges->next_edge++) {
        int64_t edge_ns = edges_time(edges, edges->next_edge);
        if (edges_are_inside(edges) ? time_ns < edge_ns : time_ns <= edge_ns)
            break;
        if (edges_are_inside(edges)) {
            binder_cut_open_calls(&edges->binder_calls);
            open_slices_close(edges);
            running_close(edges);
        } else {
            running_open(edges);
            levels_open(edges);
            open_slices_open(edges);
        }
    }
}

static void follow(struct edges *edges, const struct event *event)
{
    switch (event->kind) {
    case EVENT_THREAD_START:
        identities_learn(edges, event);
        running_follow(edges, event);
        break;
    case EVENT_SWITCH:
    case EVENT_WAKE:
    case EVENT_LOSS:
        running_follow(edges, event);
        break;
    case EVENT_BEGIN:
    case EVENT_END:
    case EVENT_SLICE:
        open_slices_follow(edges, event);
        break;
    case EVENT_BINDER:
        binder_follow(&edges->binder_calls, event);
        break;
    case EVENT_ASYNC_BEGIN:
    case EVENT_ASYNC_END:
        break;
    default:
        levels_follow(edges, event);
    }
}

void edges_consume(void *context, const struct event *events, size_t count)
{
    struct edges *edges = context;
    for (const struct event *event = events; event < events + count; event++) {
        if (event->kind == EVENT_THREAD || event->kind == EVENT_PROCESS)
            identities_learn(edges, event);
        if (event->kind == EVENT_RECORDING_START && edges->recording_start_ns == INT64_MIN)
            edges->recording_start_ns = event->value;
        bool is_left_over = event->from_kernel && event->time_ns < edges->recording_start_ns &&
                            event->kind != EVENT_SWITCH;
        if (event->kind >= EVENT_FIRST_UNTIMED || is_left_over)
            continue;
        pass_edges_before(edges, event->time_ns);
        if (edges_are_inside(edges))
            edges_note_appearance(edges, event);
        follow(edges, event);
    }
}

void edges_end_pass(struct edges *edges)
{
    binder_cut_open_calls(&edges->binder_calls);
}

bool edges_finish(struct edges *edges)
{
    levels_finish(edges);
    identities_restate(edges);
    return edges->event_count <= MOST_EDGE_EVENTS;
}

const event_list *edges_at(const struct edges *edges, size_t edge)
{
    return &edges->lists[edge];
}

const char *edges_thread_name(const struct edges *edges, uint32_t tid)
{
    const struct tracked_thread *thread = edges_find_thread(edges, tid);
    return tid == 0 ? "swapper" : thread ? names_text(edges->names, thread->name) : "";
}

uint32_t edges_process_of(const struct edges *edges, uint32_t tid)
{
    const struct tracked_thread *thread = edges_find_thread(edges, tid);
    return thread ? thread->pid : 0;
}

void edges_suggest_name(struct edges *edges, uint32_t tid, uint32_t name)
{
    struct tracked_thread *thread = edges_thread(edges, tid);
    if (thread && thread->name == NAME_NONE)
        thread->name = name;
}
