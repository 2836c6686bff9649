#include "analyzers/timeline/ranking.h"

static int largest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->size != b->size ? ORDER_OF(b->size, a->size) : ORDER_OF(a->id, b->id);
}

void ranking_keep_largest(ranking *entries, size_t most)
{
    vector_sort(entries, largest_first);
    entries->count = MIN(entries->count, most);
}

ranking ranking_of_processes(const struct timeline *timeline, thread_measure *measure, bool summed)
{
    ranking processes = {0};
    struct map positions = {0};
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        int64_t size = measure(thread);
        uint32_t position = map_get(&positions, process_of(thread));
        if (size > 0 && position == MAP_MISSING) {
            map_put(&positions, process_of(thread), (uint32_t)processes.count);
            *vector_push(&processes) = (struct ranked){size, process_of(thread)};
        } else if (size > 0 && position < processes.count) {
            int64_t *known = &processes.items[position].size;
            *known = summed ? wrapping_sum(*known, size) : MAX(*known, size);
        }
    }
    map_release(&positions);
    ranking_keep_largest(&processes, SIZE_MAX);
    return processes;
}

static int64_t inference_count(const struct thread *thread)
{
    return (int64_t)thread->inference_count;
}

ranking ranking_by_inferences(const struct timeline *timeline)
{
    return ranking_of_processes(timeline, inference_count, true);
}
