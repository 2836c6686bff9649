#include "base/flatbuffer.h"

enum { REFERENCE_SIZE = 4, VTABLE_HEADER_SIZE = 4, SLOT_SIZE = 2 };
enum { LEAST_READS = 20000, READS_FOR_EACH_BYTE = 64, MOST_READS = 200000000 };

bool flat_has_identifier(struct span bytes, const char *identifier)
{
    return bytes.length >= 8 && memcmp(bytes.data + 4, identifier, strlen(identifier)) == 0;
}

struct flatbuffer flat_open(struct span bytes)
{
    bool is_small = bytes.length < MOST_READS / READS_FOR_EACH_BYTE;
    return (struct flatbuffer){
        .bytes = bytes,
        .reads_left = is_small ? LEAST_READS + READS_FOR_EACH_BYTE * bytes.length : MOST_READS};
}

struct flatbuffer flat_enter(const struct flatbuffer *outer, struct span bytes)
{
    return (struct flatbuffer){bytes, outer->damaged, outer->reads_left};
}

void flat_leave(struct flatbuffer *outer, const struct flatbuffer *inner)
{
    outer->damaged |= inner->damaged;
    if (inner->reads_left < outer->reads_left)
        outer->reads_left = inner->reads_left;
}

static bool holds(struct flatbuffer *buffer, uint64_t position, uint64_t size)
{
    if (buffer->reads_left == 0 || position > buffer->bytes.length ||
        size > buffer->bytes.length - position)
        buffer->damaged = true;
    else
        buffer->reads_left--;
    return !buffer->damaged;
}

uint64_t flat_raw_number(struct flatbuffer *buffer, uint64_t position, size_t size)
{
    uint64_t value = 0;
    if (holds(buffer, position, size))
        memcpy(&value, buffer->bytes.data + position, size);
    return value;
}

struct span flat_range(struct flatbuffer *buffer, uint64_t position, uint64_t size)
{
    return holds(buffer, position, size) && size > 0
               ? (struct span){buffer->bytes.data + position, (size_t)size}
               : span_of("");
}

static size_t follow(struct flatbuffer *buffer, size_t position)
{
    uint64_t target = position + flat_raw_number(buffer, position, REFERENCE_SIZE);
    return holds(buffer, target, REFERENCE_SIZE) ? (size_t)target : 0;
}

size_t flat_field_position(struct flat_table table, size_t slot)
{
    if (table.position == 0)
        return 0;
    uint64_t vtable =
        (uint64_t)((int64_t)table.position -
                   (int32_t)flat_raw_number(table.buffer, table.position, REFERENCE_SIZE));
    uint64_t entry = VTABLE_HEADER_SIZE + SLOT_SIZE * slot;
    if (entry + SLOT_SIZE > flat_raw_number(table.buffer, vtable, SLOT_SIZE))
        return 0;
    size_t offset = flat_raw_number(table.buffer, vtable + entry, SLOT_SIZE);
    return offset ? table.position + offset : 0;
}

struct flat_table flat_root(struct flatbuffer *buffer)
{
    return (struct flat_table){buffer, follow(buffer, 0)};
}

uint64_t flat_number(struct flat_table table, size_t slot, size_t size)
{
    size_t position = flat_field_position(table, slot);
    return position ? flat_raw_number(table.buffer, position, size) : 0;
}

int32_t flat_int_or(struct flat_table table, size_t slot, int32_t fallback)
{
    size_t position = flat_field_position(table, slot);
    return position ? (int32_t)flat_raw_number(table.buffer, position, sizeof(int32_t)) : fallback;
}

bool flat_has(struct flat_table table, size_t slot)
{
    return flat_field_position(table, slot) != 0;
}

struct flat_table flat_table(struct flat_table table, size_t slot)
{
    size_t field = flat_field_position(table, slot);
    return (struct flat_table){table.buffer, field ? follow(table.buffer, field) : 0};
}

/* A reference to a vector is followed just as one to a table is. */
static struct flat_vector vector_of(struct flat_table target, size_t element_size)
{
    struct flat_vector vector = {.buffer = target.buffer};
    size_t start = target.position;
    uint64_t count = start ? flat_raw_number(target.buffer, start, REFERENCE_SIZE) : 0;
    if (start && holds(target.buffer, start + REFERENCE_SIZE, count * element_size)) {
        vector.position = start + REFERENCE_SIZE;
        vector.count = (size_t)count;
    }
    return vector;
}

static struct span string_of(struct flat_table target)
{
    struct flat_vector text = vector_of(target, 1);
    return flat_range(target.buffer, text.position, text.count);
}

struct span flat_string(struct flat_table table, size_t slot)
{
    return string_of(flat_table(table, slot));
}

struct flat_vector flat_vector(struct flat_table table, size_t slot)
{
    return vector_of(flat_table(table, slot), REFERENCE_SIZE);
}

struct flat_vector flat_long_vector(struct flat_table table, size_t slot)
{
    return vector_of(flat_table(table, slot), sizeof(int64_t));
}

struct flat_table flat_table_at(struct flat_vector vector, size_t index)
{
    vector.buffer->damaged |= index >= vector.count;
    size_t position =
        index < vector.count ? follow(vector.buffer, vector.position + index * REFERENCE_SIZE) : 0;
    return (struct flat_table){vector.buffer, position};
}

struct span flat_string_at(struct flat_vector vector, size_t index)
{
    return string_of(flat_table_at(vector, index));
}

static uint64_t number_at(struct flat_vector vector, size_t index, size_t size)
{
    vector.buffer->damaged |= index >= vector.count;
    return flat_raw_number(vector.buffer, vector.position + index * size, size);
}

int32_t flat_int_at(struct flat_vector vector, size_t index)
{
    return (int32_t)number_at(vector, index, sizeof(int32_t));
}

int64_t flat_long_at(struct flat_vector vector, size_t index)
{
    return (int64_t)number_at(vector, index, sizeof(int64_t));
}
