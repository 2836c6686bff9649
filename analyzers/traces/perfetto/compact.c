/* Compact scheduling: parallel arrays of numbers, of which the times are differences. */
#include "analyzers/traces/perfetto/bundle.h"

#include <stdlib.h>

static bool read_switches(struct bundle *bundle, struct compact *compact)
{
    struct wire *columns = compact->columns;
    for (uint64_t time = 0, step, state, next, name;
         wire_take_varint(&columns[SWITCH_TIME], &step);) {
        if (!wire_take_varint(&columns[SWITCH_STATE], &state) ||
            !wire_take_varint(&columns[SWITCH_NEXT], &next) ||
            !wire_take_varint(&columns[SWITCH_NAME], &name) || name >= compact->names.count)
            return false;
        time += step;
        kernel_note_thread(bundle->kernel, (uint32_t)next, 0, compact->names.items[name]);
        kernel_switch(bundle->kernel, bundle_time(bundle, time), bundle->cpu, SUBJECT_IMPLIED,
                      kernel_leaving_state(bundle->kernel, (int64_t)state), (uint32_t)next);
    }
    return columns[SWITCH_TIME].at == columns[SWITCH_TIME].end;
}

static bool read_wakings(struct bundle *bundle, struct compact *compact)
{
    struct wire *columns = compact->columns;
    for (uint64_t time = 0, step, tid; wire_take_varint(&columns[WAKING_TIME], &step);) {
        if (!wire_take_varint(&columns[WAKING_TID], &tid))
            return false;
        time += step;
        kernel_wake(bundle->kernel, bundle_time(bundle, time), bundle->cpu, (uint32_t)tid,
                    WAKE_STARTED_COMPACT);
    }
    return columns[WAKING_TIME].at == columns[WAKING_TIME].end;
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

void compact_release(struct compact *compact)
{
    free(compact->names.items);
}

bool bundle_read_compact(struct bundle *bundle)
{
    struct compact compact;
    bool whole = compact_init(&compact, bundle->compact) && read_switches(bundle, &compact) &&
                 read_wakings(bundle, &compact);
    compact_release(&compact);
    return whole;
}
