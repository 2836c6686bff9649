/* Compact scheduling: parallel arrays of numbers, of which the times are differences. */
#include "analyzers/traces/perfetto/fast_path.h"

#include <stdlib.h>

/* For steps of time and threads' ids, whose lengths follow no pattern. */
static inline bool take_irregular(struct wire *column, uint64_t *value)
{
    struct fast_cursor cursor = {.at = column->at};
    if (column->end - column->at < (ptrdiff_t)sizeof *value)
        return wire_take_varint(column, value);
    *value = fast_take_varint(&cursor);
    if (cursor.differs)
        return wire_take_varint(column, value);
    column->at = cursor.at;
    return true;
}

/* These copy their cursors, which the compiler could otherwise not keep in registers. */

static inline bool read_switches(struct bundle *bundle, const struct compact *compact)
{
    struct wire times = compact->columns[SWITCH_TIME], states = compact->columns[SWITCH_STATE],
                threads = compact->columns[SWITCH_NEXT], names = compact->columns[SWITCH_NAME];
    for (uint64_t time = 0, step, state, next, name; take_irregular(&times, &step);) {
        if (!wire_take_varint(&states, &state) || !take_irregular(&threads, &next) ||
            !wire_take_varint(&names, &name) || name >= compact->names.count)
            return false;
        time += step;
        kernel_note_thread(bundle->kernel, (uint32_t)next, 0, compact->names.items[name]);
        kernel_switch(bundle->kernel, bundle_time(bundle, time), bundle->cpu, SUBJECT_IMPLIED,
                      kernel_leaving_state(bundle->kernel, (int64_t)state), (uint32_t)next);
    }
    return times.at == times.end;
}

static inline bool read_wakings(struct bundle *bundle, const struct compact *compact)
{
    struct wire times = compact->columns[WAKING_TIME], threads = compact->columns[WAKING_TID];
    for (uint64_t time = 0, step, tid; take_irregular(&times, &step);) {
        if (!take_irregular(&threads, &tid))
            return false;
        time += step;
        kernel_wake(bundle->kernel, bundle_time(bundle, time), bundle->cpu, (uint32_t)tid,
                    WAKE_STARTED_COMPACT);
    }
    return times.at == times.end;
}

bool compact_init(struct compact *compact, struct span bytes)
{
    *compact = (struct compact){0};
    struct wire wire = wire_over(bytes);
    bool packed = true;
    for (struct wire_field field; wire_next(&wire, &field);) {
        packed &= field.type == WIRE_BYTES;
        if (field.number == NAMES)
            *vector_push(&compact->names) = field.bytes;
        else if (field.number < COLUMN_COUNT)
            compact->columns[field.number] = wire_over(field.bytes);
    }
    return !wire.damaged && packed;
}

__attribute__((flatten)) bool bundle_read_compact(struct bundle *bundle)
{
    struct compact compact;
    bool whole = compact_init(&compact, bundle->compact) && read_switches(bundle, &compact) &&
                 read_wakings(bundle, &compact);
    free(compact.names.items);
    return whole;
}
