#include "analyzers/timeline/tally.h"

#include <stdlib.h>

int64_t *tally_grow(struct tally *tally, enum tally_table table, size_t cell)
{
    while (tally->tables[table].count <= cell)
        *vector_push(&tally->tables[table]) = 0;
    return &tally->tables[table].items[cell];
}

int64_t tally_get(const struct tally *tally, enum tally_table table, size_t cell)
{
    return cell < tally->tables[table].count ? tally->tables[table].items[cell] : 0;
}

void tally_copy(struct tally *copy, const struct tally *tally)
{
    for (enum tally_table table = 0; table < TALLY_TABLE_COUNT; table++) {
        size_t count = tally->tables[table].count;
        copy->tables[table].items = xcalloc(count, sizeof(int64_t));
        copy->tables[table].count = copy->tables[table].capacity = count;
        for (size_t cell = 0; cell < count; cell++)
            copy->tables[table].items[cell] = tally->tables[table].items[cell];
    }
}

void tally_subtract(struct tally *tally, const struct tally *earlier)
{
    for (enum tally_table table = 0; table < TALLY_TABLE_COUNT; table++) {
        for (size_t cell = 0; cell < earlier->tables[table].count; cell++)
            tally_add(tally, table, cell,
                      wrapping_difference(0, earlier->tables[table].items[cell]));
    }
}

void tally_release(struct tally *tally)
{
    for (enum tally_table table = 0; table < TALLY_TABLE_COUNT; table++)
        free(tally->tables[table].items);
    *tally = (struct tally){0};
}
