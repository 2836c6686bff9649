#include "analyzers/trim/stretches.h"

static int earliest_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct stretch *)left)->start_ns,
                    ((const struct stretch *)right)->start_ns);
}

void stretches_tidy(stretch_list *stretches)
{
    vector_sort(stretches, earliest_first);
    size_t kept = 0;
    for (size_t i = 0; i < stretches->count; i++) {
        struct stretch next = stretches->items[i];
        if (kept > 0 && next.start_ns <= stretches->items[kept - 1].end_ns + NS_PER_US)
            stretches->items[kept - 1].end_ns = MAX(stretches->items[kept - 1].end_ns, next.end_ns);
        else
            stretches->items[kept++] = next;
    }
    stretches->count = kept;
}

size_t stretches_next(const stretch_list *stretches, int64_t time_ns)
{
    size_t low = 0, high = stretches->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stretches->items[middle].end_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool stretches_hold(const stretch_list *stretches, struct stretch part)
{
    size_t next = stretches_next(stretches, part.end_ns);
    return next < stretches->count && stretches->items[next].start_ns <= part.start_ns;
}
