#include "formats/etdump.h"

#include "base/flatbuffer.h"
#include "base/memory.h"

#define MOST_TICKS (UINT64_C(1) << 56)

enum { ROOT_RUNS = 1, RUN_EVENTS = 3, EVENT_PROFILE = 0 };
enum { NAME, CHAIN, INSTRUCTION, DELEGATE_NUMBER, DELEGATE_NAME, START = 6, END };

static struct etdump_event event_from(struct flat_table table)
{
    uint64_t start = flat_number(table, START, 8), end = flat_number(table, END, 8);
    struct etdump_event event = {.name = flat_string(table, NAME),
                                 .instruction = flat_int_or(table, INSTRUCTION, -1),
                                 .number = flat_int_or(table, DELEGATE_NUMBER, -1),
                                 .start = (int64_t)(start % MOST_TICKS),
                                 .ticks = end > start ? (int64_t)MIN(end - start, MOST_TICKS) : 0};
    event.is_delegates_own = event.name.length == 0;
    if (event.is_delegates_own)
        event.name = flat_string(table, DELEGATE_NAME);
    return event;
}

bool etdump_walk(struct span dump, etdump_visitor *visit, void *context)
{
    struct flatbuffer file = flat_open(dump);
    file.bytes =
        flat_range(&file, ETDUMP_PREFIX_BYTES, flat_raw_number(&file, 0, ETDUMP_PREFIX_BYTES));
    struct flat_vector runs = flat_vector(flat_root(&file), ROOT_RUNS);
    for (size_t i = 0; i < runs.count && !file.damaged; i++) {
        struct flat_vector events = flat_vector(flat_table_at(runs, i), RUN_EVENTS);
        for (size_t j = 0; j < events.count && !file.damaged; j++) {
            struct flat_table profile = flat_table(flat_table_at(events, j), EVENT_PROFILE);
            if (!profile.position)
                continue;
            const struct etdump_event event = event_from(profile);
            visit(context, &event);
        }
    }
    return !file.damaged;
}

bool etdump_kernel_name(const struct etdump_event *event, struct span *name)
{
    struct span rest = event->name;
    return span_take(&rest, "native_call_") && span_take_field(&rest, '.', name);
}
