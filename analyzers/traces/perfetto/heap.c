/* heapprofd's dumps, as the live size of each process's heap. */
#include "analyzers/traces/perfetto/state.h"

#include <stdlib.h>

struct heap_total {
    int64_t live_bytes;
    int64_t time_ns;
    uint32_t pid;
    bool changed;
};

/* A dump gives running totals for each call stack, and may leave out those that did not change. */
struct heap_totals {
    struct map stack_positions;
    VECTOR(int64_t) stack_live_bytes;
    struct map process_positions;
    VECTOR(struct heap_total) processes;
};

void perfetto_free_heaps(struct heap_totals *heaps)
{
    if (!heaps)
        return;
    map_release(&heaps->stack_positions);
    map_release(&heaps->process_positions);
    free(heaps->stack_live_bytes.items);
    free(heaps->processes.items);
    free(heaps);
}

static bool add_sample(struct heap_totals *heaps, struct heap_total *process,
                       const Pf__HeapProfile__Sample *sample)
{
    uint64_t key = map_pair_key(process->pid, (uint32_t)sample->callstack_id);
    if (map_get(&heaps->stack_positions, key) == MAP_MISSING) {
        if (heaps->stack_live_bytes.count == MOST_CALL_STACKS)
            return false;
        map_put(&heaps->stack_positions, key, (uint32_t)heaps->stack_live_bytes.count);
        *vector_push(&heaps->stack_live_bytes) = 0;
    }
    int64_t *known = &heaps->stack_live_bytes.items[map_get(&heaps->stack_positions, key)];
    int64_t live = (int64_t)(sample->has_self_max ? sample->self_max
                                                  : sample->self_allocated - sample->self_freed);
    accumulate(&process->live_bytes, wrapping_difference(live, *known));
    *known = live;
    return true;
}

/* False past the limit on call stacks, of which each process has at least one. */
static bool add_dump(struct heap_totals *heaps, const Pf__HeapProfile__Dump *dump, int64_t time_ns)
{
    if (map_get(&heaps->process_positions, dump->pid) == MAP_MISSING) {
        if (heaps->processes.count == MOST_CALL_STACKS)
            return false;
        map_put(&heaps->process_positions, dump->pid, (uint32_t)heaps->processes.count);
        vector_push(&heaps->processes)->pid = (uint32_t)dump->pid;
    }
    struct heap_total *process =
        &heaps->processes.items[map_get(&heaps->process_positions, dump->pid)];
    process->changed = true;
    if (dump->has_timestamp)
        process->time_ns = time_ns;
    bool whole = true;
    for (size_t i = 0; i < dump->n_samples; i++)
        whole &= add_sample(heaps, process, dump->samples[i]);
    return whole;
}

void perfetto_read_heap(struct perfetto *perfetto, struct sequence *sequence,
                        const Pf__HeapProfile *profile)
{
    if (!perfetto->heaps)
        perfetto->heaps = xcalloc(1, sizeof *perfetto->heaps);
    for (size_t i = 0; i < profile->n_process_dumps; i++) {
        const Pf__HeapProfile__Dump *dump = profile->process_dumps[i];
        if (!add_dump(perfetto->heaps, dump,
                      perfetto_trace_time(perfetto, sequence, CLOCK_ID_MONOTONIC_COARSE,
                                          dump->timestamp)))
            perfetto->reading->passed_limits |= LIMIT_CALL_STACKS;
        /* heapprofd stops following a process at any of these. */
        if (dump->buffer_overran || dump->buffer_corrupted || dump->hit_guardrail)
            reading_note_unreadable(perfetto->reading);
    }
    for (size_t i = 0; !profile->continued && i < perfetto->heaps->processes.count; i++) {
        struct heap_total *process = &perfetto->heaps->processes.items[i];
        if (process->changed)
            emit(perfetto->reading->sink, (struct event){.kind = EVENT_MEMORY,
                                                         .detail = MEMORY_HEAP,
                                                         .time_ns = process->time_ns,
                                                         .subject = process->pid,
                                                         .value = process->live_bytes});
        process->changed = false;
    }
}
