#include "analyzers/trim/perfetto/sequences.h"

/* Past these, state is written out whether or not it will be needed. */
#define MOST_HELD_BYTES (16 * MIB)
enum { MOST_DESCRIBED = 1 << 18 };

enum field_class class_of_field(uint32_t number)
{
    switch (number) {
    case PACKET_UID:
    case PACKET_SEQUENCE:
    case PACKET_PID:
    case PACKET_MACHINE:
        return FIELD_IDENTITY;
    case PACKET_TIME:
    case PACKET_TIME_CLOCK:
        return FIELD_TIME;
    case PACKET_CLOCKS:
    case PACKET_INTERNED:
    case PACKET_FLAGS:
    case PACKET_CLEARED:
    case PACKET_FOLLOWS_LOSS:
    case PACKET_OLD_PROCESS:
    case PACKET_OLD_THREAD:
    case PACKET_DEFAULTS:
    case PACKET_TRACK:
    case PACKET_IS_FIRST:
        return FIELD_STATE;
    case PACKET_SYNC_MARKER:
    case PACKET_UUID:
    case PACKET_ZLIB:
    case PACKET_ZSTD:
        return FIELD_UNWANTED;
    default:
        return FIELD_PAYLOAD;
    }
}

static uint64_t sequence_clocks_in(struct span snapshot)
{
    enum { SNAPSHOT_CLOCK = 1, CLOCK_ID = 1 };
    uint64_t clocks = 0;
    struct wire wire = wire_over(snapshot);
    for (struct wire_field clock; wire_next_numbered(&wire, SNAPSHOT_CLOCK, &clock);) {
        uint64_t own = wire_find(clock.bytes, CLOCK_ID).value - FIRST_SEQUENCE_CLOCK;
        if (own < SEQUENCE_CLOCKS)
            clocks |= UINT64_C(1) << own;
    }
    return clocks;
}

static void note_state(struct packet_traits *traits, const struct wire_field *field)
{
    enum { TRACK_THREAD = 4 };
    switch (field->number) {
    case PACKET_CLOCKS:
        traits->snapshot = field->bytes;
        traits->clocks = sequence_clocks_in(field->bytes);
        traits->has_state |= traits->clocks != 0;
        break;
    case PACKET_TRACK:
        /* A thread's descriptor also says which thread writes the sequence. */
        traits->track = field->bytes;
        traits->has_state |= wire_find(field->bytes, TRACK_THREAD).number != 0;
        break;
    case PACKET_FLAGS:
    case PACKET_CLEARED:
        traits->clears |= field->value & PERFETTO_STATE_CLEARED;
        traits->has_state |= traits->clears;
        break;
    case PACKET_FOLLOWS_LOSS:
        traits->must_stand_in_place |= field->value != 0;
        break;
    case PACKET_DEFAULTS:
        traits->defaults = field->bytes;
        traits->has_state = true;
        break;
    case PACKET_OLD_PROCESS:
    case PACKET_OLD_THREAD:
        traits->must_stand_in_place = true;
        break;
    default:
        traits->has_state = true;
    }
}

struct packet_traits traits_of_packet(struct span packet)
{
    struct packet_traits traits = {0};
    struct wire wire = wire_over(packet);
    for (struct wire_field field; wire_next(&wire, &field);) {
        enum field_class class = class_of_field(field.number);
        if (field.number == PACKET_SEQUENCE)
            traits.sequence = (uint32_t)field.value;
        else if (class == FIELD_PAYLOAD)
            traits.payload = field;
        else if (class == FIELD_STATE)
            note_state(&traits, &field);
    }
    return traits;
}

/* The reader shows no more than MOST_SEQUENCES. */
struct carried_state *carried_state_of(struct packets *packets, const struct packet_traits *traits)
{
    uint32_t position = map_get(&packets->carried_positions, traits->sequence);
    if (position != MAP_MISSING)
        return &packets->carried_states.items[position];
    map_put(&packets->carried_positions, traits->sequence, (uint32_t)packets->carried_states.count);
    return vector_push(&packets->carried_states);
}

void copy_fields_except(struct buffer *out, struct span message, uint32_t first, uint32_t second)
{
    struct wire wire = wire_over(message);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number != first && field.number != second)
            wire_add_field(out, &field);
    }
}

/* Frames a packet with its writer's identity, and either the field `only` or, for 0, its state. */
static void add_stripped(struct packets *packets, struct buffer *out, struct span packet,
                         uint32_t only)
{
    struct wire wire = wire_over(packet);
    for (struct wire_field field; wire_next(&wire, &field);) {
        enum field_class class = class_of_field(field.number);
        if (class == FIELD_IDENTITY || (only ? field.number == only : class == FIELD_STATE))
            wire_add_field(&packets->packet, &field);
    }
    wire_move_message(out, TRACE_PACKET, &packets->packet);
}

static void write_framed(struct packets *packets)
{
    packets->hash = packets->hash * 3 + hash_bytes(buffer_span(&packets->framed));
    spool_add(&packets->cutter->spool, buffer_span(&packets->framed));
    buffer_set_length(&packets->framed, 0);
}

static void forget_state(struct packets *packets, struct carried_state *carried)
{
    packets->held_bytes -= carried->state.length;
    buffer_release(&carried->state);
}

static void clear_state(struct packets *packets, struct carried_state *carried)
{
    forget_state(packets, carried);
    buffer_add(&carried->state, carried->clocks.data, carried->clocks.length);
    packets->held_bytes += carried->state.length;
}

static void frame_state(struct packets *packets, struct carried_state *carried)
{
    buffer_add(&packets->framed, carried->state.data, carried->state.length);
    forget_state(packets, carried);
    buffer_release(&carried->clocks);
    carried->clocks_held = 0;
}

void sequence_keep(struct packets *packets, const struct packet_traits *traits)
{
    struct carried_state *carried = carried_state_of(packets, traits);
    if (traits->clears)
        clear_state(packets, carried);
    frame_state(packets, carried);
    wire_move_message(&packets->framed, TRACE_PACKET, &packets->packet);
    write_framed(packets);
}

/* Writers describe their tracks again after every clearing. */
static bool is_news(struct packets *packets, struct span descriptor)
{
    uint64_t key = hash_bytes(descriptor);
    if (map_get(&packets->described, key) != MAP_MISSING)
        return false;
    if (packets->described.count < MOST_DESCRIBED)
        map_put(&packets->described, key, 0);
    return true;
}

static void hold_state(struct packets *packets, const struct packet_traits *traits,
                       struct span packet)
{
    struct carried_state *carried = carried_state_of(packets, traits);
    if (traits->clocks && (carried->clocks_held & ~traits->clocks) == 0)
        buffer_release(&carried->clocks);
    if (traits->clears)
        clear_state(packets, carried);
    if (traits->clocks)
        add_stripped(packets, &carried->clocks, packet, PACKET_CLOCKS);
    carried->clocks_held |= traits->clocks;
    packets->held_bytes -= carried->state.length;
    add_stripped(packets, &carried->state, packet, 0);
    packets->held_bytes += carried->state.length;
    if (traits->must_stand_in_place || packets->held_bytes > MOST_HELD_BYTES)
        frame_state(packets, carried);
}

void sequence_drop(struct packets *packets, const struct packet_traits *traits, struct span packet)
{
    /* These two serve every sequence. */
    if (traits->snapshot.data && !traits->clocks && !traits->must_stand_in_place)
        add_stripped(packets, &packets->framed, packet, PACKET_CLOCKS);
    if (traits->track.data && is_news(packets, traits->track) && !traits->must_stand_in_place)
        add_stripped(packets, &packets->framed, packet, PACKET_TRACK);
    if (traits->has_state || traits->must_stand_in_place)
        hold_state(packets, traits, packet);
    if (packets->framed.length > 0)
        write_framed(packets);
}
