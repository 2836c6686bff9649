/* What the parts of the Perfetto reader share. */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_STATE_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_STATE_H

#include "analyzers/traces/kernel.h"
#include "analyzers/traces/perfetto/event_packet.h"
#include "base/memory.h"
#include "formats/perfetto.h"

enum { CLOCK_ID_MONOTONIC_COARSE = 4, CLOCK_ID_MONOTONIC = 3, CLOCK_ID_BOOTTIME = 6 };
enum { FIRST_SEQUENCE_CLOCK = 64, FIRST_CUSTOM_GLOBAL_CLOCK = 128 };

enum { MOST_CLOCKS = 128 };

/* How a clock's readings become the trace's time, as of the latest snapshot that held it. */
struct clock {
    uint32_t id;
    bool incremental;
    bool anchored;                       /* `offset_ns` leads to the trace's clock */
    uint32_t peer;                       /* otherwise it leads to this clock, or nowhere if 0 */
    int64_t unit_ns, offset_ns, last_ns; /* the last is its reading, at first the snapshot's */
};

typedef VECTOR(struct clock) clock_list;

/* The state of one writer, which a packet may clear. */
struct sequence {
    bool invalid; /* packets were lost since the state was last cleared */
    bool has_packets;
    uint32_t default_clock;
    uint64_t default_track;
    struct map event_names;
    clock_list clocks;
    uint32_t pid, tid; /* for old-style events, which name no track */
    int64_t legacy_time_ns;
};

enum counter_use { COUNTER_UNUSED, COUNTER_RUNNING, COUNTER_WAITING, COUNTER_MEMORY };

struct track {
    uint64_t uuid, parent;
    uint32_t pid, tid; /* where it describes a process or a thread */
    bool described, used;
    enum counter_use counter;
    bool incremental;
    int64_t multiplier, total;
};

/* Kept from the first pass for a second, because these may be defined after their use. */
struct definitions {
    VECTOR(struct track) tracks;
    struct map track_positions;
    struct map outer_ids; /* by a process's id, and one that it sees in its namespace */
    clock_list clocks;    /* the first snapshot of each global clock */
    int64_t preempted_bit;
    uint32_t stand_in_clock; /* taken for boot time, for want of a tie to it; or 0 */
};

struct heap_totals;

struct perfetto {
    struct reading *reading;
    struct definitions *definitions;
    struct error *error; /* once set, reading stops */
    int compression_depth;
    uint64_t unpacked_bytes;
    struct kernel_events kernel;
    bool saw_switches, guessed_a_clock, saw_inner_ids, has_machine, is_excerpt;
    uint64_t machine;                       /* whose threads and processes it holds */
    clock_list clocks;                      /* global ones */
    clock_list earlier_clocks[MOST_CLOCKS]; /* what each of those was before, oldest first */
    size_t earlier_count;
    VECTOR(struct sequence) sequences;
    struct map sequence_positions;
    size_t interned_count;
    int64_t kernel_losses_at_start, trace_buffer_losses;
    struct heap_totals *heaps;
    struct event_packet event_packet; /* the latest that took the fast path */
};

struct parsed_packet {
    struct span bytes;
    const Pf__Packet *decoded;
    struct span event_name; /* of its track event, which `decoded` may lack; no data if none */
    struct sequence *sequence;
    bool lacks_state; /* what it refers to was lost, so it was passed over */
    int64_t time_ns;
};

/* ftrace.c: a bundle's bytes. */
void perfetto_read_ftrace(struct perfetto *perfetto, struct span bytes);

/* clocks.c */
struct clock *perfetto_find_clock(const clock_list *clocks, uint32_t id);
void perfetto_take_snapshot(struct perfetto *perfetto, struct sequence *sequence,
                            const Pf__ClockSnapshot *snapshot);
int64_t perfetto_trace_time(struct perfetto *perfetto, struct sequence *sequence, uint32_t clock_id,
                            uint64_t reading);

/* tracks.c */
void perfetto_describe_track(struct perfetto *perfetto, const Pf__TrackDescriptor *descriptor);
void perfetto_describe_thread(struct perfetto *perfetto, const Pf__ThreadDescriptor *thread);
void perfetto_describe_process(struct perfetto *perfetto, const Pf__ProcessDescriptor *process);
void perfetto_read_track_event(struct perfetto *perfetto, const struct parsed_packet *packet);

/* system.c: processes, memory, CPUs and the counts of lost data. */
void perfetto_read_system(struct perfetto *perfetto, const Pf__Packet *packet, int64_t time_ns);

/* rails.c */
void perfetto_read_rails(struct perfetto *perfetto, const Pf__PowerRails *rails, int64_t time_ns);

/* namespaces.c. The second rewrites the ids in a packet's descriptors. */
void perfetto_note_namespaces(struct perfetto *perfetto, const Pf__ProcessTree *tree);
void perfetto_use_outer_ids(struct perfetto *perfetto, Pf__Packet *packet);

/* heap.c */
void perfetto_read_heap(struct perfetto *perfetto, struct sequence *sequence,
                        const Pf__HeapProfile *profile);
void perfetto_free_heaps(struct heap_totals *heaps);

/* A string of a decoded message, which may be absent. */
static inline uint32_t perfetto_name(struct perfetto *perfetto, const char *text)
{
    return text ? names_add(perfetto->reading->names, span_of(text)) : NAME_NONE;
}

/* packet.c. The first finds a packet's sequence, or gives NULL past the limit. */
struct sequence *perfetto_enter_sequence(struct perfetto *perfetto, uint32_t id, bool follows_loss);
void perfetto_read_packet(struct perfetto *perfetto, struct sequence *sequence, struct span bytes);
/* The same for the packet that `event_packet` holds. */
void perfetto_read_event_packet(struct perfetto *perfetto, struct span bytes);

#endif
