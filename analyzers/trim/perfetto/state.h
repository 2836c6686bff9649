/* What the parts that cut a Perfetto trace share. */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_STATE_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_STATE_H

#include "analyzers/traces/perfetto/bundle.h"
#include "analyzers/trim/cutter.h"
#include "analyzers/trim/perfetto/thread_clocks.h"
#include "base/wire_out.h"

enum { TRACE_PACKET = 1 };

enum packet_field {
    PACKET_FTRACE = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_UID = 3,
    PACKET_CLOCKS = 6,
    PACKET_TIME = 8,
    PACKET_PROCESS_STATS = 9,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_CONFIG = 33,
    PACKET_SYNC_MARKER = 36,
    PACKET_HEAP = 37,
    PACKET_POWER_RAILS = 40,
    PACKET_CLEARED = 41,
    PACKET_FOLLOWS_LOSS = 42,
    PACKET_OLD_PROCESS = 43,
    PACKET_OLD_THREAD = 44,
    PACKET_ZLIB = 50,
    PACKET_GPU_COUNTERS = 52,
    PACKET_TIME_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_SERVICE_EVENT = 69,
    PACKET_PID = 79,
    PACKET_IS_FIRST = 87,
    PACKET_UUID = 89,
    PACKET_MACHINE = 98,
    PACKET_ZSTD = 133,
};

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

static inline struct span span_of_buffer(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->length};
}

#endif
