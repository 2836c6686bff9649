/* The events of an edge as packets. Their sequence is their own, and needs no state. */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_PACKET_EDGES_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_PACKET_EDGES_H

#include "analyzers/trim/perfetto/state.h"

/* Each appends whole packets. */
void packets_restate(void *context, const struct event *event, struct buffer *out);
void packets_add_uuid(struct packets *packets, struct buffer *out);

#endif
