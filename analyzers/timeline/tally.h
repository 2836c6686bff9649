/* Sums over inferences, in rows. The end of warm-up is known only afterwards, so the tally is
 * copied after 1, 2, 4... inferences, and the right copy is subtracted at the end. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_TALLY_H
#define PERFGATE_ANALYZERS_TIMELINE_TALLY_H

#include "analyzers/traces/event.h"
#include "base/memory.h"

enum tally_table {
    TALLY_TOTALS,
    TALLY_THREADS,
    TALLY_OPERATORS,
    TALLY_DEMAND,
    TALLY_CPUS,
    TALLY_TABLE_COUNT
};
enum {
    TOTAL_INFERENCES,
    TOTAL_INFERENCE_NS,
    TOTAL_TAIL_NS,
    TOTAL_SAMPLED_NS,
    TOTAL_CLOCKED_US,
    TOTAL_KHZ_US,
    TOTAL_REPLANS,
    TOTAL_REPLAN_NS
};
enum {
    USE_RUNNING,
    USE_WAITING,
    USE_SAMPLED_RUNNING,
    USE_SAMPLED_WAITING,
    USE_DISPLACING,
    USE_COLUMNS
};
enum { OPERATOR_NS, OPERATOR_CALLS, OPERATOR_GAP_NS, OPERATOR_COLUMNS };

struct tally {
    VECTOR(int64_t) tables[TALLY_TABLE_COUNT];
};

int64_t *tally_grow(struct tally *tally, enum tally_table table, size_t cell);
int64_t tally_get(const struct tally *tally, enum tally_table table, size_t cell);
void tally_copy(struct tally *copy, const struct tally *tally);
void tally_subtract(struct tally *tally, const struct tally *earlier);
void tally_release(struct tally *tally);

static inline void tally_add(struct tally *tally, enum tally_table table, size_t cell,
                             int64_t amount)
{
    bool exists = cell < tally->tables[table].count;
    accumulate(exists ? &tally->tables[table].items[cell] : tally_grow(tally, table, cell), amount);
}

#endif
