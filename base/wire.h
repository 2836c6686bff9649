/* A zero-copy cursor over the fields of a protobuf message, for paths too hot for protobuf-c. */
#ifndef PERFGATE_BASE_WIRE_H
#define PERFGATE_BASE_WIRE_H

#include "base/span.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct wire {
    const uint8_t *at, *end;
    bool damaged;
};

struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;    /* of a number; 0 for bytes */
    struct span bytes; /* empty for a number */
};

static inline struct wire wire_over(struct span bytes)
{
    const uint8_t *start = (const uint8_t *)bytes.data;
    return (struct wire){start, bytes.length ? start + bytes.length : start, false};
}

/* Accepts padded encodings. */
static inline bool wire_take_varint(struct wire *wire, uint64_t *value)
{
    const uint8_t *at = wire->at;
    if (__builtin_expect(at < wire->end && *at < 0x80, 1)) {
        *value = *at;
        wire->at++;
        return true;
    }
    uint64_t result = 0;
    for (unsigned shift = 0; at < wire->end && shift < 70; shift += 7) {
        uint8_t byte = *at++;
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            wire->at = at;
            *value = result;
            return true;
        }
    }
    return false;
}

static inline bool wire_give_up(struct wire *wire)
{
    wire->damaged = true;
    wire->at = wire->end;
    return false;
}

/* False at the end of the message, or at damage, which sets `damaged`. */
__attribute__((always_inline)) static inline bool wire_next(struct wire *wire,
                                                            struct wire_field *field)
{
    uint64_t tag, length;
    if (wire->at == wire->end)
        return false;
    if (!wire_take_varint(wire, &tag) || tag < 8 || tag > UINT32_MAX)
        return wire_give_up(wire);
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .type = (enum wire_type)(tag & 7)};
    if (field->type == WIRE_VARINT)
        return wire_take_varint(wire, &field->value) || wire_give_up(wire);

    if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
        length = field->type == WIRE_FIXED64 ? 8 : 4;
    else if (field->type != WIRE_BYTES || !wire_take_varint(wire, &length))
        return wire_give_up(wire);
    if (length > (uint64_t)(wire->end - wire->at))
        return wire_give_up(wire);
    if (field->type == WIRE_BYTES)
        field->bytes = (struct span){(const char *)wire->at, length};
    else
        memcpy(&field->value, wire->at, length);
    wire->at += length;
    return true;
}

/* The same, but passes over fields of other numbers. */
static inline bool wire_next_numbered(struct wire *wire, uint32_t number, struct wire_field *field)
{
    while (wire_next(wire, field)) {
        if (field->number == number)
            return true;
    }
    return false;
}

/* The first field of that number; all zeros if there is none. */
static inline struct wire_field wire_find(struct span message, uint32_t number)
{
    struct wire wire = wire_over(message);
    struct wire_field field;
    return wire_next_numbered(&wire, number, &field) ? field : (struct wire_field){0};
}

#endif
