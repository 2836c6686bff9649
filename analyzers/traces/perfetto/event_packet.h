/*
 * The fast path for track events. Most packets hold one, with a few numbers and perhaps a name.
 * This decodes those as protobuf-c would, and leaves to it all that is unusual or damaged.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_EVENT_PACKET_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_EVENT_PACKET_H

#include "base/span.h"
#include "formats/perfetto.h"

struct event_packet {
    Pf__Packet packet;
    Pf__TrackEvent event; /* without its name, which would need a copy */
    struct span name;     /* no data if it has none */
};

void event_packet_init(struct event_packet *decoded);

/* False for any other packet. */
bool event_packet_decode(struct event_packet *decoded, struct span bytes);

#endif
