#include "analyzers/traces/perfetto/event_packet.h"

#include "base/wire.h"

#define NUMBER(field) ((field) << 3 | WIRE_VARINT)
#define BYTES(field) ((field) << 3 | WIRE_BYTES)

enum {
    PACKET_USER = NUMBER(3),
    PACKET_TIME = NUMBER(8),
    PACKET_SEQUENCE = NUMBER(10),
    PACKET_EVENT = BYTES(11),
    PACKET_FLAGS = NUMBER(13),
    PACKET_CLOCK = NUMBER(58),
    PACKET_WRITER = NUMBER(79),
};

enum {
    EVENT_TYPE = NUMBER(9),
    EVENT_NAME_ID = NUMBER(10),
    EVENT_TRACK = NUMBER(11),
    EVENT_NAME = BYTES(23),
    EVENT_COUNTER = NUMBER(30),
};

/* Writers pad a length to four bytes. protobuf-c takes little more, for a length or for a tag. */
enum { LONGEST_PREFIX = 4 };

/* Numbers of two bytes are as common as those of one, and need no loop either. */
__attribute__((always_inline)) static inline bool take_number(struct wire *wire, uint64_t *value)
{
    const uint8_t *at = wire->at;
    if (wire->end - at < 2 || at[0] < 0x80 || at[1] >= 0x80)
        return wire_take_varint(wire, value);
    *value = (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
    wire->at += 2;
    return true;
}

__attribute__((always_inline)) static inline bool take_prefix(struct wire *wire, uint64_t *value)
{
    const uint8_t *start = wire->at;
    return take_number(wire, value) && wire->at - start <= LONGEST_PREFIX;
}

__attribute__((always_inline)) static inline bool take_bytes(struct wire *wire, struct span *bytes)
{
    uint64_t length;
    if (!take_prefix(wire, &length) || length > (uint64_t)(wire->end - wire->at))
        return false;
    *bytes = (struct span){(const char *)wire->at, length};
    wire->at += length;
    return true;
}

__attribute__((always_inline)) static inline bool take_small(struct wire *wire, uint32_t *value)
{
    uint64_t whole = 0;
    bool taken = take_number(wire, &whole);
    *value = (uint32_t)whole;
    return taken;
}

/* Such as an event's categories and arguments. False if it is one that perfgate reads. */
__attribute__((always_inline)) static inline bool skip_unread(struct wire *wire, uint64_t tag)
{
    enum { FIXED_BYTES = 8 };
    uint64_t number;
    struct span bytes;
    if (tag < 8 ||
        protobuf_c_message_descriptor_get_field(&pf__track_event__descriptor, (unsigned)(tag >> 3)))
        return false;
    if ((tag & 7) != WIRE_FIXED64 || wire->end - wire->at < FIXED_BYTES)
        return (tag & 7) == WIRE_VARINT ? take_number(wire, &number)
                                        : (tag & 7) == WIRE_BYTES && take_bytes(wire, &bytes);
    wire->at += FIXED_BYTES;
    return true;
}

static inline bool decode_event(struct event_packet *decoded, struct span bytes)
{
    Pf__TrackEvent *event = &decoded->event;
    event->type = 0;
    event->name_iid = event->track_uuid = 0;
    event->counter_value = 0;
    event->has_type = event->has_name_iid = event->has_track_uuid = event->has_counter_value =
        false;
    decoded->name = (struct span){0};
    bool usual = true;
    for (struct wire wire = wire_over(bytes); usual && wire.at < wire.end;) {
        uint64_t tag;
        if (!take_prefix(&wire, &tag))
            return false;
        if (tag == EVENT_TYPE)
            usual = (event->has_type = take_small(&wire, &event->type));
        else if (tag == EVENT_TRACK)
            usual = (event->has_track_uuid = take_number(&wire, &event->track_uuid));
        else if (tag == EVENT_NAME)
            usual = take_bytes(&wire, &decoded->name);
        else if (tag == EVENT_NAME_ID)
            usual = (event->has_name_iid = take_number(&wire, &event->name_iid));
        else if (tag == EVENT_COUNTER)
            usual =
                (event->has_counter_value = take_number(&wire, (uint64_t *)&event->counter_value));
        else
            usual = skip_unread(&wire, tag);
    }
    return usual;
}

void event_packet_init(struct event_packet *decoded)
{
    pf__packet__init(&decoded->packet);
    pf__track_event__init(&decoded->event);
    decoded->packet.track_event = &decoded->event;
}

bool event_packet_decode(struct event_packet *decoded, struct span bytes)
{
    Pf__Packet *packet = &decoded->packet;
    packet->timestamp = 0;
    packet->sequence_id = packet->sequence_flags = packet->timestamp_clock_id = 0;
    packet->has_timestamp = packet->has_sequence_id = packet->has_sequence_flags =
        packet->has_timestamp_clock_id = false;
    struct span event = {0};
    bool usual = true;
    for (struct wire wire = wire_over(bytes); usual && wire.at < wire.end;) {
        uint64_t tag, unused;
        if (!take_prefix(&wire, &tag))
            return false;
        if (tag == PACKET_TIME)
            usual = (packet->has_timestamp = wire_take_varint(&wire, &packet->timestamp));
        else if (tag == PACKET_SEQUENCE)
            usual = (packet->has_sequence_id = take_small(&wire, &packet->sequence_id));
        else if (tag == PACKET_EVENT)
            usual = !event.data && take_bytes(&wire, &event);
        else if (tag == PACKET_FLAGS)
            usual = (packet->has_sequence_flags = take_small(&wire, &packet->sequence_flags));
        else if (tag == PACKET_CLOCK)
            usual =
                (packet->has_timestamp_clock_id = take_small(&wire, &packet->timestamp_clock_id));
        else /* Who wrote a packet matters only for descriptors. */
            usual = (tag == PACKET_USER || tag == PACKET_WRITER) && take_number(&wire, &unused);
    }
    return usual && event.data && decode_event(decoded, event);
}
