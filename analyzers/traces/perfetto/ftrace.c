/* A bundle of one CPU's kernel events. This is the hot path, so it walks the bytes in place. */
#include "analyzers/traces/perfetto/state.h"
#include "analyzers/traces/wire.h"

#include <stdlib.h>

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_FTRACE_TIME = 6,
    BUNDLE_BOOT_TIME = 7
};
enum { FIELD_TIME = 1, FIELD_TID = 2 };
enum payload {
    PRINT = 3,
    SCHED_SWITCH = 4,
    CPU_FREQUENCY = 11,
    SCHED_WAKEUP = 17,
    SCHED_WAKING = 20,
    TASK_NEWTASK = 235,
    TASK_RENAME = 236,
    RSS_STAT = 313,
    RSS_STAT_THROTTLED = 359,
};
enum compact_column {
    SWITCH_TIME = 1,
    SWITCH_STATE = 2,
    SWITCH_NEXT = 3,
    COMPACT_NAMES = 5,
    SWITCH_NAME = 6,
    WAKING_TIME = 7,
    WAKING_TID = 8,
    WAKING_NAME = 11,
    COMPACT_FIELD_COUNT = 12,
};

struct bundle {
    struct kernel_events *kernel;
    struct event_sink *sink;
    uint16_t cpu;
    int64_t clock_shift_ns;
    bool loss_pending; /* placed at the bundle's first event */
};

/* Every payload that matters has its fields below 8. */
struct fields {
    uint64_t numbers[8];
    struct span texts[8];
    unsigned present;
};

__attribute__((always_inline)) static inline bool read_fields(struct span payload,
                                                              struct fields *fields)
{
    struct wire wire = wire_over(payload);
    fields->present = 0;
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number >= 8)
            continue;
        fields->numbers[field.number] = field.value;
        fields->texts[field.number] = field.bytes;
        fields->present |= 1U << field.number;
    }
    return !wire.damaged;
}

static inline bool has(const struct fields *fields, unsigned number)
{
    return fields->present >> number & 1;
}

static inline uint64_t number_at(const struct fields *fields, unsigned number)
{
    return has(fields, number) ? fields->numbers[number] : 0;
}

static inline struct span text_at(const struct fields *fields, unsigned number)
{
    return has(fields, number) ? fields->texts[number] : (struct span){0};
}

static inline void emit_switch(struct bundle *bundle, int64_t time_ns, uint32_t previous,
                               int64_t state, uint32_t next)
{
    emit(bundle->sink,
         (struct event){.kind = EVENT_SWITCH,
                        .time_ns = time_ns,
                        .cpu = bundle->cpu,
                        .subject = previous,
                        .detail = (uint8_t)kernel_leaving_state(bundle->kernel, state),
                        .other = next,
                        .from_kernel = true});
}

static inline void emit_wake(struct bundle *bundle, int64_t time_ns, uint32_t tid,
                             enum wake_kind kind)
{
    emit(bundle->sink, (struct event){.kind = EVENT_WAKE,
                                      .time_ns = time_ns,
                                      .cpu = bundle->cpu,
                                      .subject = tid,
                                      .detail = (uint8_t)kind,
                                      .from_kernel = true});
}

static void place_loss(struct bundle *bundle, int64_t time_ns)
{
    bundle->loss_pending = false;
    emit(bundle->sink, (struct event){.kind = EVENT_LOSS,
                                      .time_ns = time_ns,
                                      .cpu = bundle->cpu,
                                      .detail = LOSS_KERNEL_BUFFER,
                                      .value = 1});
}

/* The two kinds of event hold the same four fields in different orders. */
static struct rss_change read_rss(const struct fields *fields, bool throttled)
{
    unsigned member = throttled ? 2 : 1, size = throttled ? 4 : 2, current = throttled ? 1 : 3,
             space = throttled ? 3 : 4;
    return (struct rss_change){.member = (int32_t)number_at(fields, member),
                               .size_bytes = (int64_t)number_at(fields, size),
                               .address_space = (uint32_t)number_at(fields, space),
                               .of_another_process =
                                   has(fields, space) && number_at(fields, current) == 0};
}

static void read_rare_payload(struct bundle *bundle, int64_t time_ns, uint32_t tid,
                              uint32_t payload, const struct fields *fields)
{
    struct kernel_events *kernel = bundle->kernel;
    if (payload == PRINT)
        kernel_marker(kernel, time_ns, tid, text_at(fields, 2));
    else if (payload == CPU_FREQUENCY)
        kernel_frequency(kernel, time_ns, number_at(fields, 2), (uint32_t)number_at(fields, 1));
    else if (payload == TASK_NEWTASK)
        kernel_new_task(kernel, time_ns, tid, (uint32_t)number_at(fields, 1), number_at(fields, 3),
                        text_at(fields, 2));
    else if (payload == TASK_RENAME)
        kernel_note_thread(kernel, has(fields, 1) ? (uint32_t)number_at(fields, 1) : tid, 0,
                           text_at(fields, 3));
    else
        kernel_rss(kernel, time_ns, tid, read_rss(fields, payload == RSS_STAT_THROTTLED));
}

static inline bool is_wanted(uint32_t number)
{
    return number == SCHED_SWITCH || number == SCHED_WAKING || number == PRINT ||
           number == SCHED_WAKEUP || number == CPU_FREQUENCY || number == TASK_NEWTASK ||
           number == TASK_RENAME || number == RSS_STAT || number == RSS_STAT_THROTTLED;
}

static bool read_event(struct bundle *bundle, struct span bytes)
{
    struct wire wire = wire_over(bytes);
    int64_t time_ns = 0;
    uint32_t tid = 0, payload = 0;
    struct span body = {0};
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == FIELD_TIME) {
            time_ns = wrapping_sum((int64_t)field.value, bundle->clock_shift_ns);
        } else if (field.number == FIELD_TID) {
            tid = (uint32_t)field.value;
        } else if (is_wanted(field.number)) {
            payload = field.number;
            body = field.bytes;
        }
    }
    struct fields fields;
    if (wire.damaged || !read_fields(body, &fields))
        return false;
    if (bundle->loss_pending)
        place_loss(bundle, time_ns);

    if (payload == SCHED_SWITCH) {
        uint32_t next = (uint32_t)number_at(&fields, 6);
        kernel_note_thread(bundle->kernel, next, 0, text_at(&fields, 5));
        emit_switch(bundle, time_ns, (uint32_t)number_at(&fields, 2),
                    (int64_t)number_at(&fields, 4), next);
    } else if (payload == SCHED_WAKING || payload == SCHED_WAKEUP) {
        emit_wake(bundle, time_ns, (uint32_t)number_at(&fields, 2),
                  payload == SCHED_WAKING ? WAKE_STARTED : WAKE_COMPLETED);
    } else if (payload != 0) {
        read_rare_payload(bundle, time_ns, tid, payload, &fields);
    }
    return true;
}

/* Parallel arrays of numbers, of which the times are differences. */
struct compact {
    struct wire columns[COMPACT_FIELD_COUNT];
    VECTOR(struct span) names;
};

static bool take_row(struct compact *compact, const enum compact_column *columns, size_t count,
                     uint64_t *row)
{
    for (size_t i = 0; i < count; i++) {
        if (!wire_take_varint(&compact->columns[columns[i]], &row[i]))
            return false;
    }
    return true;
}

static bool read_compact_switches(struct bundle *bundle, struct compact *compact)
{
    static const enum compact_column columns[] = {SWITCH_TIME, SWITCH_STATE, SWITCH_NEXT,
                                                  SWITCH_NAME};
    const struct wire *times = &compact->columns[SWITCH_TIME];
    for (int64_t time_ns = bundle->clock_shift_ns; times->at < times->end;) {
        uint64_t row[COUNT_OF(columns)];
        if (!take_row(compact, columns, COUNT_OF(columns), row) || row[3] >= compact->names.count)
            return false;
        accumulate(&time_ns, (int64_t)row[0]);
        if (bundle->loss_pending)
            place_loss(bundle, time_ns);
        kernel_note_thread(bundle->kernel, (uint32_t)row[2], 0, compact->names.items[row[3]]);
        emit_switch(bundle, time_ns, SUBJECT_IMPLIED, (int64_t)row[1], (uint32_t)row[2]);
    }
    return true;
}

static bool read_compact_wakings(struct bundle *bundle, struct compact *compact)
{
    static const enum compact_column columns[] = {WAKING_TIME, WAKING_TID};
    const struct wire *times = &compact->columns[WAKING_TIME];
    for (int64_t time_ns = bundle->clock_shift_ns; times->at < times->end;) {
        uint64_t row[COUNT_OF(columns)];
        if (!take_row(compact, columns, COUNT_OF(columns), row))
            return false;
        accumulate(&time_ns, (int64_t)row[0]);
        emit_wake(bundle, time_ns, (uint32_t)row[1], WAKE_STARTED);
    }
    return true;
}

static bool read_compact(struct bundle *bundle, struct span bytes)
{
    struct compact compact = {0};
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == COMPACT_NAMES)
            *vector_push(&compact.names) = field.bytes;
        else if (field.number < COMPACT_FIELD_COUNT)
            compact.columns[field.number] = wire_over(field.bytes);
    }
    bool whole = !wire.damaged && read_compact_switches(bundle, &compact) &&
                 read_compact_wakings(bundle, &compact);
    free(compact.names.items);
    return whole;
}

/* Fields may come in any order, and the events need these first. */
static bool read_header(struct span bytes, struct bundle *bundle, struct span *compact)
{
    struct wire wire = wire_over(bytes);
    uint64_t cpu = 0, ftrace_time = 0, boot_time = 0;
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == BUNDLE_EVENT)
            continue;
        if (field.number == BUNDLE_CPU)
            cpu = field.value;
        else if (field.number == BUNDLE_LOST)
            bundle->loss_pending = field.value != 0;
        else if (field.number == BUNDLE_COMPACT)
            *compact = field.bytes;
        else if (field.number == BUNDLE_FTRACE_TIME)
            ftrace_time = field.value;
        else if (field.number == BUNDLE_BOOT_TIME)
            boot_time = field.value;
    }
    bundle->cpu = (uint16_t)cpu;
    bundle->clock_shift_ns = ftrace_time && boot_time ? (int64_t)(boot_time - ftrace_time) : 0;
    return !wire.damaged && cpu < MOST_CPUS;
}

void perfetto_read_ftrace(struct perfetto *perfetto, struct span bytes)
{
    struct bundle bundle = {.kernel = &perfetto->kernel, .sink = perfetto->reading->sink};
    struct span compact = {0};
    perfetto->saw_switches = true;
    if (!read_header(bytes, &bundle, &compact)) {
        reading_note_unreadable(perfetto->reading);
        return;
    }
    if (compact.length > 0 && !read_compact(&bundle, compact))
        reading_note_unreadable(perfetto->reading);

    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == BUNDLE_EVENT && !read_event(&bundle, field.bytes))
            reading_note_unreadable(perfetto->reading);
    }
    if (bundle.loss_pending)
        emit(
            bundle.sink,
            (struct event){.kind = EVENT_LOSS_SOMEWHERE, .detail = LOSS_KERNEL_BUFFER, .value = 1});
}
