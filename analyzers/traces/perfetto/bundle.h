/* What the readers of one CPU's bundle of kernel events share. */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_BUNDLE_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_BUNDLE_H

#include "analyzers/traces/perfetto/state.h"
#include "analyzers/traces/wire.h"

enum payload { SCHED_SWITCH = 4, SCHED_WAKEUP = 17, SCHED_WAKING = 20 };

struct bundle {
    struct kernel_events *kernel;
    uint16_t cpu;
    bool follows_loss;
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

/* compact.c: switches and wakings as parallel arrays. */
bool bundle_read_compact(struct bundle *bundle, struct span bytes);

/* payloads.c: any event, with its fields in any order. */
bool bundle_read_event(struct bundle *bundle, struct span bytes);

#endif
