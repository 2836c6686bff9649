/* One packet other than an ftrace bundle: its sequence's state, its time, and then its payload. */
#include "analyzers/traces/perfetto/state.h"
#include "base/clock.h"

#include <stdalign.h>
#include <stdlib.h>

/* Decoding makes many small allocations that all end together. Most packets fit in this. */
struct scratch {
    alignas(max_align_t) char bytes[32 * KIB];
    size_t used;
    bool overflowed; /* so that there is something to free */
};

static void *scratch_allocate(void *context, size_t size)
{
    struct scratch *scratch = context;
    size_t rounded = (size + alignof(max_align_t)) & ~(alignof(max_align_t) - 1);
    if (rounded > sizeof scratch->bytes - scratch->used) {
        scratch->overflowed = true;
        return xmalloc(size);
    }
    scratch->used += rounded;
    return scratch->bytes + scratch->used - rounded;
}

static void scratch_free(void *context, void *memory)
{
    const struct scratch *scratch = context;
    if ((uintptr_t)memory - (uintptr_t)scratch->bytes >= sizeof scratch->bytes)
        free(memory);
}

static struct sequence *find_sequence(struct perfetto *perfetto, uint32_t id)
{
    uint32_t position = map_get(&perfetto->sequence_positions, id);
    if (position != MAP_MISSING)
        return &perfetto->sequences.items[position];
    if (perfetto->sequences.count == MOST_SEQUENCES) {
        perfetto->reading->passed_limits |= LIMIT_SEQUENCES;
        return NULL;
    }
    map_put(&perfetto->sequence_positions, id, (uint32_t)perfetto->sequences.count);
    return vector_push(&perfetto->sequences);
}

struct sequence *perfetto_enter_sequence(struct perfetto *perfetto, uint32_t id, bool follows_loss)
{
    struct sequence *sequence = find_sequence(perfetto, id);
    if (!sequence)
        return NULL;
    /* The mark of a loss is also on every sequence's first packet. */
    if (follows_loss && sequence->has_packets)
        reading_note_loss(perfetto->reading, LOSS_TRACE_BUFFER, 1);
    sequence->has_packets = true;
    return sequence;
}

static void update_validity(struct perfetto *perfetto, struct sequence *sequence,
                            const Pf__Packet *packet)
{
    if ((packet->sequence_flags & PERFETTO_STATE_CLEARED) || packet->incremental_state_cleared) {
        perfetto->interned_count -= sequence->event_names.count;
        map_release(&sequence->event_names);
        sequence->default_clock = 0;
        sequence->default_track = 0;
        sequence->invalid = false;
    } else if (packet->previous_packet_dropped) {
        sequence->invalid = true;
    }
}

static void intern_names(struct perfetto *perfetto, struct sequence *sequence,
                         const Pf__InternedData *interned)
{
    for (size_t i = 0; i < interned->n_event_names; i++) {
        if (perfetto->interned_count >= MOST_INTERNED) {
            perfetto->reading->passed_limits |= LIMIT_INTERNED;
            return;
        }
        perfetto->interned_count -= sequence->event_names.count;
        map_put(&sequence->event_names, interned->event_names[i]->iid,
                perfetto_name(perfetto, interned->event_names[i]->name));
        perfetto->interned_count += sequence->event_names.count;
    }
}

static void update_state(struct perfetto *perfetto, struct sequence *sequence,
                         const Pf__Packet *packet)
{
    if (packet->defaults) {
        const Pf__PacketDefaults__TrackEventDefaults *events =
            packet->defaults->track_event_defaults;
        sequence->default_clock = packet->defaults->timestamp_clock_id;
        sequence->default_track = events ? events->track_uuid : 0;
    }
    if (packet->interned_data)
        intern_names(perfetto, sequence, packet->interned_data);
    if (packet->clock_snapshot)
        perfetto_take_snapshot(perfetto, sequence, packet->clock_snapshot);
    if (packet->thread_descriptor) {
        sequence->pid = (uint32_t)packet->thread_descriptor->pid;
        sequence->tid = (uint32_t)packet->thread_descriptor->tid;
        sequence->legacy_time_ns =
            wrapping_product(packet->thread_descriptor->reference_timestamp_us, NS_PER_US);
        perfetto_describe_thread(perfetto, packet->thread_descriptor);
    }
}

static int64_t packet_time(struct perfetto *perfetto, struct sequence *sequence,
                           const Pf__Packet *packet)
{
    const Pf__TrackEvent *event = packet->track_event;
    if (event && (event->has_timestamp_delta_us || event->has_timestamp_absolute_us)) {
        accumulate(&sequence->legacy_time_ns,
                   wrapping_product(event->timestamp_delta_us, NS_PER_US));
        int64_t reading = event->has_timestamp_delta_us
                              ? sequence->legacy_time_ns
                              : wrapping_product(event->timestamp_absolute_us, NS_PER_US);
        return perfetto_trace_time(perfetto, sequence, CLOCK_ID_MONOTONIC, (uint64_t)reading);
    }
    if (!packet->has_timestamp)
        return 0;
    uint32_t clock =
        packet->timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
    return perfetto_trace_time(perfetto, sequence, clock ? clock : CLOCK_ID_BOOTTIME,
                               packet->timestamp);
}

static void act_on(struct perfetto *perfetto, struct parsed_packet *read)
{
    struct sequence *sequence = read->sequence;
    const Pf__Packet *packet = read->decoded;
    update_validity(perfetto, sequence, packet);
    update_state(perfetto, sequence, packet);
    read->lacks_state = sequence->invalid && (packet->sequence_flags & PERFETTO_NEEDS_STATE);
    if (read->lacks_state) {
        reading_note_loss(perfetto->reading, LOSS_TRACE_BUFFER, 1);
        return;
    }
    int64_t time_ns = read->time_ns = packet_time(perfetto, sequence, packet);
    if (packet->track_event)
        perfetto_read_track_event(perfetto, read);
    else if (packet->track_descriptor)
        perfetto_describe_track(perfetto, packet->track_descriptor);
    else if (packet->process_descriptor)
        perfetto_describe_process(perfetto, packet->process_descriptor);
    else if (packet->profile_packet)
        perfetto_read_heap(perfetto, sequence, packet->profile_packet);
    else
        perfetto_read_system(perfetto, packet, time_ns);
}

static void act_and_show(struct perfetto *perfetto, struct parsed_packet *read)
{
    act_on(perfetto, read);
    if (perfetto->reading->hooks)
        perfetto->reading->hooks->packet(perfetto->reading->hooks, perfetto, read);
}

__attribute__((flatten)) void perfetto_read_event_packet(struct perfetto *perfetto,
                                                         struct span bytes)
{
    const struct event_packet *decoded = &perfetto->event_packet;
    struct parsed_packet read = {
        .bytes = bytes,
        .decoded = &decoded->packet,
        .event_name = decoded->name,
        .sequence = perfetto_enter_sequence(perfetto, decoded->packet.sequence_id, false)};
    if (read.sequence)
        act_and_show(perfetto, &read);
}

void perfetto_read_packet(struct perfetto *perfetto, struct sequence *sequence, struct span bytes)
{
    struct scratch scratch;
    scratch.used = 0;
    scratch.overflowed = false;
    ProtobufCAllocator allocator = {scratch_allocate, scratch_free, &scratch};
    Pf__Packet *packet = pf__packet__unpack(&allocator, bytes.length, (const uint8_t *)bytes.data);
    if (!packet) {
        reading_note_unreadable(perfetto->reading);
        return;
    }
    perfetto_use_outer_ids(perfetto, packet);
    struct parsed_packet read = {.bytes = bytes, .decoded = packet, .sequence = sequence};
    if (packet->track_event && packet->track_event->name)
        read.event_name = span_of(packet->track_event->name);
    act_and_show(perfetto, &read);
    if (scratch.overflowed)
        pf__packet__free_unpacked(packet, &allocator);
}
