/*
 * Perfetto's trace processor keeps binder calls on the same stack as a thread's other slices. Half
 * a call would end one of those early, or leave it open, so an excerpt holds only whole calls.
 * Which are whole is known once a pass is over; the next pass drops the others.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_BINDER_H
#define PERFGATE_ANALYZERS_TRIM_BINDER_H

#include "analyzers/traces/event.h"
#include "base/map.h"
#include "base/memory.h"

/* The `detail` of an EVENT_BINDER. A call that expects no reply has no length, and no event. */
enum binder_step { BINDER_REQUEST, BINDER_REPLY, BINDER_RECEIPT };

enum { BINDER_ONE_WAY = 1 }; /* among a transaction's flags */

struct binder_call {
    uint32_t caller, request, reply; /* a thread, and the ids of two transactions */
    bool is_answered;
};

struct binder_calls {
    VECTOR(struct binder_call) open;
    struct map *cut; /* borrowed: the ids of the transactions to drop */
};

/* Give it the events inside a stretch, in order. */
void binder_follow(struct binder_calls *calls, const struct event *event);

/* At the end of a stretch. */
void binder_cut_open_calls(struct binder_calls *calls);

#endif
