/* Appends protobuf fields, for messages that are copied or built without a schema. */
#ifndef PERFGATE_BASE_WIRE_OUT_H
#define PERFGATE_BASE_WIRE_OUT_H

#include "base/buffer.h"
#include "base/wire.h"

void wire_add_varint(struct buffer *out, uint64_t value);
void wire_add_number(struct buffer *out, uint32_t field, int64_t value);
void wire_add_bytes(struct buffer *out, uint32_t field, struct span bytes);
void wire_add_text(struct buffer *out, uint32_t field, const char *text);

/* A field as wire_next() gave it. */
void wire_add_field(struct buffer *out, const struct wire_field *field);

/* Leaves the message empty, and ready for the next. */
void wire_move_message(struct buffer *out, uint32_t field, struct buffer *message);

#endif
