/*
 * A track event may carry its thread's CPU time and other counts, each as a rise since the event
 * before. The rises of dropped events are added to the next that is kept.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_THREAD_CLOCKS_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_THREAD_CLOCKS_H

#include "analyzers/traces/perfetto/state.h"
#include "base/wire.h"

enum { MOST_THREAD_CLOCKS = 8 };

/* Of one sequence, until its state is cleared. */
struct thread_clocks {
    uint64_t default_tracks[MOST_THREAD_CLOCKS];
    struct skipped_rise {
        uint64_t track;
        int64_t sum;
    } skipped[MOST_THREAD_CLOCKS];
    int64_t skipped_time_us, skipped_instructions; /* of old-style events, which name no track */
};

/* Give it every packet of the sequence that has defaults. */
void thread_clocks_set_defaults(struct thread_clocks *clocks, struct span defaults);

/* Appends the event with the skipped rises added to its own. With no `out`, skips its own too. */
void thread_clocks_carry(struct thread_clocks *clocks, const struct definitions *definitions,
                         struct span event, struct buffer *out);

#endif
