/* A packet may lean on earlier ones of its sequence. So a dropped packet's names, defaults and
 * clocks are held until a packet of that sequence is kept, or until its state is cleared. */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_SEQUENCES_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_SEQUENCES_H

#include "analyzers/trim/perfetto/state.h"

enum field_class {
    FIELD_PAYLOAD,
    FIELD_IDENTITY, /* says who wrote the packet */
    FIELD_TIME,
    FIELD_STATE, /* later packets may need it */
    FIELD_UNWANTED,
};

enum field_class class_of_field(uint32_t number);

/* `clocks` has a bit for each of the sequence's own clocks that the packet's snapshot sets. */
struct packet_traits {
    uint32_t sequence;
    uint64_t clocks;
    bool clears, has_state, must_stand_in_place;
    struct span snapshot, track, defaults;
    struct wire_field payload; /* its number is 0 if there is none */
};

struct packet_traits traits_of_packet(struct span packet);
struct carried_state *carried_state_of(struct packets *packets, const struct packet_traits *traits);

/* Put `packets->packet` on the spool in the place of a packet, after all that it needs. */
void sequence_keep(struct packets *packets, const struct packet_traits *traits);
/* Hold on to what later packets may need of one that is dropped. */
void sequence_drop(struct packets *packets, const struct packet_traits *traits, struct span packet);

/* Append a message's fields, but for up to two. 0 is none. */
void copy_fields_except(struct buffer *out, struct span message, uint32_t first, uint32_t second);

#endif
