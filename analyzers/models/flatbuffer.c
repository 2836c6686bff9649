#include "analyzers/models/flatbuffer.h"

enum { REFERENCE_SIZE = 4, VTABLE_HEADER_SIZE = 4, SLOT_SIZE = 2 };

static bool holds(struct flatbuffer *buffer, uint64_t position, uint64_t size)
{
    if (buffer->reads_left == 0 || position > buffer->bytes.length ||
        size > buffer->bytes.length - position)
        buffer->damaged = true;
    else
        buffer->reads_left--;
    return !buffer->damaged;
}

static uint64_t read_number(struct flatbuffer *buffer, uint64_t position, size_t size)
{
    uint64_t value = 0;
    if (holds(buffer, position, size))
        memcpy(&value, buffer->bytes.data + position, size);
    return value;
}

static size_t follow(struct flatbuffer *buffer, size_t position)
{
    uint64_t target = position + read_number(buffer, position, REFERENCE_SIZE);
    return holds(buffer, target, REFERENCE_SIZE) ? (size_t)target : 0;
}

static size_t field_position(struct flat_table table, size_t slot)
{
    if (table.position == 0)
        return 0;
    uint64_t vtable =
        (uint64_t)((int64_t)table.position -
                   (int32_t)read_number(table.buffer, table.position, REFERENCE_SIZE));
    uint64_t entry = VTABLE_HEADER_SIZE + SLOT_SIZE * slot;
    if (entry + SLOT_SIZE > read_number(table.buffer, vtable, SLOT_SIZE))
        return 0;
    size_t offset = read_number(table.buffer, vtable + entry, SLOT_SIZE);
    return offset ? table.position + offset : 0;
}

struct flat_table flat_root(struct flatbuffer *buffer)
{
    return (struct flat_table){buffer, follow(buffer, 0)};
}

uint64_t flat_number(struct flat_table table, size_t slot, size_t size)
{
    size_t position = field_position(table, slot);
    return position ? read_number(table.buffer, position, size) : 0;
}

static struct flat_vector vector_of(struct flat_table table, size_t slot, size_t element_size)
{
    struct flat_vector vector = {.buffer = table.buffer};
    size_t field = field_position(table, slot), start = field ? follow(table.buffer, field) : 0;
    uint64_t count = start ? read_number(table.buffer, start, REFERENCE_SIZE) : 0;
    if (start && holds(table.buffer, start + REFERENCE_SIZE, count * element_size)) {
        vector.position = start + REFERENCE_SIZE;
        vector.count = (size_t)count;
    }
    return vector;
}

struct span flat_string(struct flat_table table, size_t slot)
{
    struct flat_vector text = vector_of(table, slot, 1);
    return (struct span){table.buffer->bytes.data + text.position, text.count};
}

struct flat_vector flat_vector(struct flat_table table, size_t slot)
{
    return vector_of(table, slot, REFERENCE_SIZE);
}

struct flat_table flat_table_at(struct flat_vector vector, size_t index)
{
    vector.buffer->damaged |= index >= vector.count;
    size_t position =
        index < vector.count ? follow(vector.buffer, vector.position + index * REFERENCE_SIZE) : 0;
    return (struct flat_table){vector.buffer, position};
}

int32_t flat_int_at(struct flat_vector vector, size_t index)
{
    vector.buffer->damaged |= index >= vector.count;
    return index < vector.count
               ? (int32_t)read_number(vector.buffer, vector.position + index * sizeof(int32_t),
                                      sizeof(int32_t))
               : 0;
}
