/*
 * Decides which packets of a Perfetto trace are kept, and corrects those that depend on dropped
 * ones.
 */
#include "analyzers/trim/perfetto/sequences.h"
#include "analyzers/trim/trimmers.h"

#include <stdlib.h>

enum { EVENT_DELTA_US = 1, EVENT_COUNTER_VALUE = 30 };

/* Payloads that describe the whole trace, whenever they were written. */
static bool is_lasting(uint32_t number)
{
    static const uint8_t lasting[] = {
        PACKET_PROCESS_TREE,
        PACKET_CONFIG,
        4,   /* inode_file_map */
        5,   /* chrome_events */
        34,  /* ftrace_stats */
        35,  /* trace_stats */
        45,  /* system_info */
        47,  /* packages_list */
        48,  /* chrome_benchmark_metadata */
        51,  /* chrome_metadata */
        61,  /* module_symbols */
        64,  /* deobfuscation_mapping */
        67,  /* cpu_info */
        72,  /* extension_descriptor */
        82,  /* translation_table */
        111, /* pixel_modem_token_database */
        122, /* generic_kernel_process_tree */
        123, /* user_list */
        126, /* trace_attributes */
        128, /* gpu_info */
        130, /* interrupt_info */
    };
    return number <= UINT8_MAX && memchr(lasting, (int)number, sizeof lasting);
}

/* The position of the track that the packet's event is on, or MAP_MISSING. */
static uint32_t track_of(const struct perfetto *perfetto, const struct parsed_packet *packet)
{
    const Pf__TrackEvent *event = packet->decoded->track_event;
    if (!event)
        return MAP_MISSING;
    uint64_t uuid = event->has_track_uuid ? event->track_uuid : packet->sequence->default_track;
    bool goes_by_thread = (event->legacy_event && event->legacy_event->has_tid_override) ||
                          (uuid == 0 && !event->has_track_uuid && packet->sequence->tid);
    return goes_by_thread ? MAP_MISSING : map_get(&perfetto->definitions->track_positions, uuid);
}

/*
 * Some times and counters are deltas from the packet before. These point to the sums of the dropped
 * packets' deltas, which the next kept packet must add to its own. NULL where the value is
 * absolute.
 */
struct carries {
    uint64_t *time;
    int64_t *time_us, *count;
    struct carried_state *sequence;
};

static struct carries carries_of(struct packets *packets, const struct perfetto *perfetto,
                                 const struct parsed_packet *packet,
                                 const struct packet_traits *traits)
{
    const Pf__Packet *decoded = packet->decoded;
    const Pf__TrackEvent *event = decoded->track_event;
    struct carried_state *carried = carried_state_of(packets, traits);
    for (size_t i = 0; traits->clocks && i < SEQUENCE_CLOCKS; i++)
        carried->skipped[i] = traits->clocks >> i & 1 ? 0 : carried->skipped[i];
    struct thread_clocks *thread_clocks = &carried->thread_clocks;
    if (traits->clears)
        *thread_clocks = (struct thread_clocks){0};
    if (traits->defaults.data)
        thread_clocks_set_defaults(thread_clocks, traits->defaults);
    if (decoded->thread_descriptor)
        carried->skipped_us = thread_clocks->skipped_time_us = thread_clocks->skipped_instructions =
            0;
    struct carries carries = {.sequence = carried};
    if (packet->lacks_state)
        return carries;

    const struct clock *clock = perfetto_find_clock(
        &packet->sequence->clocks, decoded->timestamp_clock_id ? decoded->timestamp_clock_id
                                                               : packet->sequence->default_clock);
    if (clock && clock->incremental && decoded->has_timestamp)
        carries.time = &carried->skipped[clock->id - FIRST_SEQUENCE_CLOCK];
    if (event && event->has_timestamp_delta_us)
        carries.time_us = &carried->skipped_us;
    uint32_t track = event && event->has_counter_value ? track_of(perfetto, packet) : MAP_MISSING;
    if (track != MAP_MISSING && perfetto->definitions->tracks.items[track].incremental) {
        while (packets->skipped_counts.count <= track)
            *vector_push(&packets->skipped_counts) = 0;
        carries.count = &packets->skipped_counts.items[track];
    }
    return carries;
}

static void add_to_carries(struct carries carries, const Pf__Packet *packet)
{
    if (carries.time)
        *carries.time += packet->timestamp;
    if (carries.time_us)
        accumulate(carries.time_us, packet->track_event->timestamp_delta_us);
    if (carries.count)
        accumulate(carries.count, packet->track_event->counter_value);
}

static void move_carry(struct buffer *out, uint32_t field, int64_t *carry)
{
    if (!carry)
        return;
    wire_add_number(out, field, *carry);
    *carry = 0;
}

static void copy_packet(struct packets *packets, struct span bytes, struct carries carries)
{
    enum { CONFIG_UUID_HIGH = 27, CONFIG_UUID_LOW = 28 };
    struct buffer *out = &packets->packet, *message = &packets->message;
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == PACKET_CONFIG) {
            copy_fields_except(message, field.bytes, CONFIG_UUID_HIGH, CONFIG_UUID_LOW);
            wire_move_message(out, field.number, message);
        } else if (field.number == PACKET_POWER_RAILS) {
            struct buffer *rails = &carries.sequence->rail_names;
            buffer_add(rails, field.bytes.data, field.bytes.length);
            wire_move_message(out, field.number, rails);
        } else if (field.number == PACKET_TRACK_EVENT) {
            buffer_set_length(&packets->event, 0);
            thread_clocks_carry(&carries.sequence->thread_clocks, packets->cutter->reading->memory,
                                field.bytes, &packets->event);
            copy_fields_except(message, buffer_span(&packets->event),
                               carries.time_us ? EVENT_DELTA_US : 0,
                               carries.count ? EVENT_COUNTER_VALUE : 0);
            move_carry(message, EVENT_DELTA_US, carries.time_us);
            move_carry(message, EVENT_COUNTER_VALUE, carries.count);
            wire_move_message(out, field.number, message);
        } else if (class_of_field(field.number) != FIELD_UNWANTED &&
                   !(field.number == PACKET_TIME && carries.time)) {
            wire_add_field(out, &field);
        }
    }
    move_carry(out, PACKET_TIME, (int64_t *)carries.time);
}

/* These name their counters once, in the first field of the packet that has their first values. */
static void keep_counter_names(struct packets *packets, const struct packet_traits *traits)
{
    const struct wire_field payload = traits->payload;
    if (payload.number != PACKET_GPU_COUNTERS && payload.number != PACKET_POWER_RAILS)
        return;
    struct buffer *names = payload.number == PACKET_POWER_RAILS
                               ? &carried_state_of(packets, traits)->rail_names
                               : &packets->message;
    struct wire wire = wire_over(payload.bytes);
    for (struct wire_field field; wire_next_numbered(&wire, 1, &field);)
        wire_add_field(names, &field);
    if (packets->message.length == 0)
        return;
    wire_add_number(&packets->packet, PACKET_SEQUENCE, traits->sequence);
    wire_move_message(&packets->packet, payload.number, &packets->message);
    sequence_keep(packets, &(struct packet_traits){.sequence = traits->sequence});
}

/* A dump of the heap builds on those before it, so all stay up to the first after the excerpt. */
static bool keeps_heap_dump(struct packets *packets, const struct event *level)
{
    const stretch_list *stretches = packets->cutter->options->stretches;
    bool stays = !packets->is_past_heap_dumps;
    packets->is_past_heap_dumps |=
        level && stretches_next(stretches, level->time_ns) == stretches->count;
    return stays;
}

static bool stays(struct packets *packets, const struct parsed_packet *packet, uint32_t payload)
{
    const Pf__Packet *decoded = packet->decoded;
    const Pf__TrackEvent *event = decoded->track_event;
    if (payload == 0 || packet->lacks_state)
        return false;
    /* The service's other events would have a viewer sort the excerpt piece by piece. */
    if (payload == PACKET_SERVICE_EVENT)
        return decoded->service_event && decoded->service_event->tracing_started;
    if (payload == PACKET_HEAP)
        return keeps_heap_dump(packets, cutter_event_to_restate(packets->cutter));
    bool has_time = decoded->has_timestamp ||
                    (event && (event->has_timestamp_delta_us || event->has_timestamp_absolute_us));
    return !has_time || is_lasting(payload) ||
           cutter_keeps(packets->cutter, &packets->cutter->spool, packet->time_ns);
}

static void take_packet(struct reader_hooks *hooks, struct perfetto *perfetto,
                        const struct parsed_packet *packet)
{
    struct packets *packets = (struct packets *)hooks;
    struct event *event = cutter_event_to_restate(packets->cutter);
    uint32_t track = event ? track_of(perfetto, packet) : MAP_MISSING;
    if (track != MAP_MISSING) {
        event->cpu = HAS_ORIGIN;
        event->other = track;
    }
    struct packet_traits traits = traits_of_packet(packet->bytes);
    struct carries carries = carries_of(packets, perfetto, packet, &traits);
    add_to_carries(carries, packet->decoded);
    if (stays(packets, packet, traits.payload.number)) {
        copy_packet(packets, packet->bytes, carries);
        sequence_keep(packets, &traits);
    } else {
        if (traits.payload.number == PACKET_TRACK_EVENT && !packet->lacks_state)
            thread_clocks_carry(&carries.sequence->thread_clocks, perfetto->definitions,
                                traits.payload.bytes, NULL);
        sequence_drop(packets, &traits, packet->bytes);
        keep_counter_names(packets, &traits);
    }
    cutter_pass_on(packets->cutter);
}

static struct reader_hooks *start(struct cutter *cutter)
{
    struct packets *packets = xcalloc(1, sizeof *packets);
    packets->hooks = (struct reader_hooks){.packet = take_packet, .bundle = packets_take_bundle};
    packets->cutter = cutter;
    return &packets->hooks;
}

static void write_excerpt(struct reader_hooks *hooks, struct byte_sink *sink)
{
    struct packets *packets = (struct packets *)hooks;
    packets_add_uuid(packets, &packets->framed);
    byte_sink_add(sink, buffer_span(&packets->framed));
    spool_write_out(&packets->cutter->spool, packets->cutter->edges, packets_restate, packets,
                    sink);
}

static void free_packets(struct reader_hooks *hooks)
{
    struct packets *packets = (struct packets *)hooks;
    for (size_t i = 0; i < packets->carried_states.count; i++) {
        buffer_release(&packets->carried_states.items[i].state);
        buffer_release(&packets->carried_states.items[i].clocks);
        buffer_release(&packets->carried_states.items[i].rail_names);
    }
    free(packets->carried_states.items);
    free(packets->skipped_counts.items);
    map_release(&packets->carried_positions);
    map_release(&packets->described);
    buffer_release(&packets->packet);
    buffer_release(&packets->message);
    buffer_release(&packets->event);
    buffer_release(&packets->framed);
    free(packets);
}

const struct trimmer perfetto_trimmer = {
    .format = &perfetto_format,
    .start = start,
    .write = write_excerpt,
    .free = free_packets,
};
