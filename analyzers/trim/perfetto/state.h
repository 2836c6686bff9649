/* What the parts that cut a Perfetto trace share. */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_STATE_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_STATE_H

#include "analyzers/traces/perfetto/bundle.h"
#include "analyzers/traces/perfetto/packet_fields.h"
#include "analyzers/trim/cutter.h"
#include "analyzers/trim/perfetto/thread_clocks.h"
#include "base/wire_out.h"

enum { TRACE_PACKET = 1 };

enum { SEQUENCE_CLOCKS = FIRST_CUSTOM_GLOBAL_CLOCK - FIRST_SEQUENCE_CLOCK };

/* The state in a sequence's dropped packets, carried over to its next kept packet. */
struct carried_state {
    struct buffer state;  /* packets with only names, defaults and clocks */
    struct buffer clocks; /* the snapshots among them, which outlast a clearing */
    uint64_t clocks_held; /* a bit for each of the sequence's own clocks */
    uint64_t skipped[SEQUENCE_CLOCKS];
    int64_t skipped_us;
    struct thread_clocks thread_clocks;
    struct buffer rail_names; /* which only a packet with readings may hold */
};

struct packets {
    struct reader_hooks hooks;
    struct cutter *cutter;
    VECTOR(struct carried_state) carried_states;
    struct map carried_positions;
    size_t held_bytes;
    struct map described;           /* the hashes of the descriptors that were written */
    VECTOR(int64_t) skipped_counts; /* of each incremental counter, by its track's position */
    bool is_past_heap_dumps;
    uint64_t hash; /* of all that was kept */
    struct buffer packet, message, event, framed;
};

/* bundles.c */
void packets_take_bundle(struct reader_hooks *hooks, struct perfetto *perfetto, struct span packet,
                         struct span bytes);

/* packet_edges.c. Each appends whole packets. */
void packets_restate(void *context, const struct event *event, struct buffer *out);
void packets_add_uuid(struct packets *packets, struct buffer *out);

#endif
