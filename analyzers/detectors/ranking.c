#include "analyzers/detectors/ranking.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct rank {
    double value;
    size_t position;
};

static int largest_first(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int by_value = ORDER_OF(b->value, a->value);
    return by_value ? by_value : ORDER_OF(a->position, b->position);
}

void rank_largest_first(void *items, size_t count, size_t size, size_t offset)
{
    if (count < 2)
        return;
    char *unsorted = memcpy(xreallocarray(NULL, count, size), items, count * size);
    struct rank *ranks = xcalloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        memcpy(&ranks[i].value, unsorted + i * size + offset, sizeof ranks[i].value);
        ranks[i].position = i;
    }
    sort_items(ranks, count, sizeof *ranks, largest_first);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, unsorted + ranks[i].position * size, size);
    free(ranks);
    free(unsorted);
}
