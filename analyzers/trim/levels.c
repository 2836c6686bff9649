/* Memory and frequency, which hold until they change; and totals of time, which rise evenly. */
#include "analyzers/trim/edge_state.h"

#include <math.h>
#include <stdlib.h>

static bool is_total(const struct event *event)
{
    return event->kind == EVENT_RUNNING_TOTAL || event->kind == EVENT_WAITING_TOTAL ||
           event->kind == EVENT_CPU_TIME;
}

/* The kernel may name only the address space. False if its owner has not been seen. */
static bool resolve_owner(struct edges *edges, struct event *event)
{
    struct map *spaces = &edges->address_spaces;
    if (event->subject == SUBJECT_IMPLIED)
        event->subject = map_get(spaces, event->other);
    else if (event->other && spaces->count < MOST_LEVELS)
        map_put(spaces, event->other, event->subject);
    return event->subject != MAP_MISSING;
}

static struct level *level_of(struct edges *edges, const struct event *event)
{
    bool by_space = event->kind == EVENT_THREAD_MEMORY && event->other;
    const uint32_t parts[] = {event->kind, event->detail, event->cpu, event->other,
                              by_space ? 0 : event->subject};
    uint64_t key = hash_bytes((struct span){(const char *)parts, sizeof parts});
    uint32_t position = map_get(&edges->level_positions, key);
    if (position != MAP_MISSING)
        return &edges->levels.items[position];
    if (edges->levels.count == MOST_LEVELS)
        return NULL;
    map_put(&edges->level_positions, key, (uint32_t)edges->levels.count);
    return vector_push(&edges->levels);
}

/* Without a reading at each edge, a stretch would be charged with the gap before it. */
static void interpolate(struct edges *edges, const struct level *level, const struct event *next)
{
    const struct event *last = &level->event;
    double rise = (double)wrapping_difference(next->value, last->value);
    double span_ns = (double)next->time_ns - (double)last->time_ns;
    for (size_t edge = level->next_edge; edge < edges->next_edge; edge++) {
        double share = ((double)edges_time(edges, edge) - (double)last->time_ns) / span_ns;
        struct event reading = *last;
        if (fabs(rise * share) < 0x1p62)
            accumulate(&reading.value, llround(rise * share));
        edges_add(edges, edge, reading);
    }
}

void levels_follow(struct edges *edges, const struct event *event)
{
    struct event reading = *event;
    if (reading.kind == EVENT_FREQUENCY)
        edges->cpus[reading.cpu].top_frequency =
            MAX(edges->cpus[reading.cpu].top_frequency, reading.value);
    if ((reading.kind == EVENT_MEMORY && reading.detail == MEMORY_RECENT_PEAK) ||
        (reading.kind == EVENT_THREAD_MEMORY && !resolve_owner(edges, &reading)))
        return;
    struct level *level = level_of(edges, &reading);
    if (!level)
        return;
    if (level->serial > 0 && is_total(&reading))
        interpolate(edges, level, &reading);
    *level = (struct level){.event = reading,
                            .serial = ++edges->readings,
                            .next_edge = edges->next_edge,
                            .was_dropped = !edges_are_inside(edges) && !is_total(&reading)};
}

static int oldest_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct level *)left)->serial, ((const struct level *)right)->serial);
}

/* In their order, since several threads may each have stated the memory of one process. */
void levels_open(struct edges *edges)
{
    VECTOR(struct level) dropped = {0};
    for (size_t i = 0; i < edges->levels.count; i++) {
        if (edges->levels.items[i].was_dropped)
            *vector_push(&dropped) = edges->levels.items[i];
        edges->levels.items[i].was_dropped = false;
    }
    vector_sort(&dropped, oldest_first);
    for (size_t i = 0; i < dropped.count; i++)
        edges_add(edges, edges->next_edge, dropped.items[i].event);
    free(dropped.items);
}

/*
 * Each CPU's top frequency tells fast cores from slow, so it is kept. It goes at the very end,
 * where a viewer does not draw it.
 */
void levels_finish(struct edges *edges)
{
    size_t last = edges->stretches->count - 1;
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (edges->cpus[cpu].top_frequency > 0 && edges->next_edge > 2 * last + 1)
            edges_add(edges, 2 * last + 1,
                      (struct event){.kind = EVENT_FREQUENCY,
                                     .cpu = (uint16_t)cpu,
                                     .value = edges->cpus[cpu].top_frequency,
                                     .from_kernel = true});
    }
}
