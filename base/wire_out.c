#include "base/wire_out.h"

void wire_add_varint(struct buffer *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (uint8_t)(value | 0x80);
    bytes[count++] = (uint8_t)value;
    buffer_add(out, bytes, count);
}

static void add_tag(struct buffer *out, uint32_t field, enum wire_type type)
{
    wire_add_varint(out, (uint64_t)field << 3 | type);
}

void wire_add_number(struct buffer *out, uint32_t field, int64_t value)
{
    add_tag(out, field, WIRE_VARINT);
    wire_add_varint(out, (uint64_t)value);
}

void wire_add_bytes(struct buffer *out, uint32_t field, struct span bytes)
{
    add_tag(out, field, WIRE_BYTES);
    wire_add_varint(out, bytes.length);
    buffer_add(out, bytes.data, bytes.length);
}

void wire_add_text(struct buffer *out, uint32_t field, const char *text)
{
    wire_add_bytes(out, field, span_of(text));
}

void wire_add_field(struct buffer *out, const struct wire_field *field)
{
    if (field->type == WIRE_VARINT) {
        wire_add_number(out, field->number, (int64_t)field->value);
    } else if (field->type == WIRE_BYTES) {
        wire_add_bytes(out, field->number, field->bytes);
    } else {
        add_tag(out, field->number, field->type);
        buffer_add(out, &field->value, field->type == WIRE_FIXED64 ? 8 : 4);
    }
}

void wire_move_message(struct buffer *out, uint32_t field, struct buffer *message)
{
    wire_add_bytes(out, field, (struct span){message->data, message->length});
    buffer_set_length(message, 0);
}
