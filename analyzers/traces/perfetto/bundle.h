/* What the readers of one CPU's bundle of kernel events share. */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_BUNDLE_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_BUNDLE_H

#include "analyzers/traces/perfetto/state.h"
#include "base/wire.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_FTRACE_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    BUNDLE_ERROR = 8,
};

enum { EVENT_FIELD_TIME = 1, EVENT_FIELD_TID = 2, EVENT_FIELD_FLAGS = 5 };

enum payload {
    PRINT = 3,
    SCHED_SWITCH = 4,
    CPU_FREQUENCY = 11,
    SCHED_WAKEUP = 17,
    SCHED_WAKING = 20,
    TASK_NEWTASK = 235,
    TASK_RENAME = 236,
    RSS_STAT = 313,
    ZERO = 331,
    RSS_STAT_THROTTLED = 359,
};

enum column {
    SWITCH_TIME = 1,
    SWITCH_STATE = 2,
    SWITCH_NEXT = 3,
    SWITCH_PRIORITY = 4,
    NAMES = 5,
    SWITCH_NAME = 6,
    WAKING_TIME = 7,
    WAKING_TID = 8,
    WAKING_FLAGS = 12,
    COLUMN_COUNT
};

struct compact {
    struct wire columns[COLUMN_COUNT];
    VECTOR(struct span) names;
};

struct bundle {
    struct kernel_events *kernel;
    uint16_t cpu;
    bool follows_loss;
    struct span compact;
    int64_t clock_shift_ns;
    int64_t first_ns, last_ns; /* of the events so far */
};

/* Gives the trace's time for an event's own, and widens the bundle's span to it. */
static inline int64_t bundle_time(struct bundle *bundle, uint64_t timestamp)
{
    int64_t time_ns = wrapping_sum((int64_t)timestamp, bundle->clock_shift_ns);
    bundle->first_ns = MIN(bundle->first_ns, time_ns);
    bundle->last_ns = MAX(bundle->last_ns, time_ns);
    return time_ns;
}

/* These give false for what cannot be read. */

/* ftrace.c: what comes before its events are read, and after. */
bool bundle_open(struct bundle *bundle, struct perfetto *perfetto, struct span bytes);
void bundle_close(const struct bundle *bundle);

/* compact.c: switches and wakings as parallel arrays. Free the names even on failure. */
bool bundle_read_compact(struct bundle *bundle);
bool compact_init(struct compact *compact, struct span bytes);

/* payloads.c: any event, with its fields in any order. */
bool bundle_read_event(struct bundle *bundle, struct span bytes);

struct event_head {
    uint64_t time;
    uint32_t tid, kind;
    struct span payload;
};

static inline bool event_head_read(struct event_head *head, struct span bytes)
{
    struct wire wire = wire_over(bytes);
    *head = (struct event_head){0};
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == EVENT_FIELD_TIME) {
            head->time = field.value;
        } else if (field.number == EVENT_FIELD_TID) {
            head->tid = (uint32_t)field.value;
        } else if (field.number != EVENT_FIELD_FLAGS) {
            head->kind = field.number;
            head->payload = field.bytes;
        }
    }
    return !wire.damaged;
}

#endif
