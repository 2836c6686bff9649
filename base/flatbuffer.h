/*
 * Bounds-checked access to any FlatBuffer, by slot number. Nothing here fails: what is absent or
 * out of bounds reads as empty, and the second also sets `damaged`, to be checked once at the end.
 */
#ifndef PERFGATE_BASE_FLATBUFFER_H
#define PERFGATE_BASE_FLATBUFFER_H

#include "base/span.h"

struct flatbuffer {
    struct span bytes;
    bool damaged;
    /* Vectors may share their elements, so a small file could ask for endless work. */
    size_t reads_left;
};

struct flat_table {
    struct flatbuffer *buffer;
    size_t position; /* 0 if absent */
};

struct flat_vector {
    struct flatbuffer *buffer;
    size_t position, count;
};

/* Whether the four characters at byte 4 start with `identifier`. */
bool flat_has_identifier(struct span bytes, const char *identifier);

/* With an allowance of reads that no sound file of this size needs. */
struct flatbuffer flat_open(struct span bytes);

/* A buffer inside another. Leaving it hands the damage and the allowance back. */
struct flatbuffer flat_enter(const struct flatbuffer *outer, struct span bytes);
void flat_leave(struct flatbuffer *outer, const struct flatbuffer *inner);

/* Raw bytes and numbers, for the headers around a FlatBuffer. */
struct span flat_range(struct flatbuffer *buffer, uint64_t position, uint64_t size);
uint64_t flat_raw_number(struct flatbuffer *buffer, uint64_t position, size_t size);

struct flat_table flat_root(struct flatbuffer *buffer);
struct flat_table flat_table(struct flat_table table, size_t slot);
bool flat_has(struct flat_table table, size_t slot);
/* 0 if it is absent. */
size_t flat_field_position(struct flat_table table, size_t slot);

/* An unsigned little-endian number of `size` bytes. */
uint64_t flat_number(struct flat_table table, size_t slot, size_t size);
int32_t flat_int_or(struct flat_table table, size_t slot, int32_t fallback);
/* Also for a vector of bytes. */
struct span flat_string(struct flat_table table, size_t slot);

/* A vector of 4-byte elements: tables, strings or 32-bit integers. */
struct flat_vector flat_vector(struct flat_table table, size_t slot);
struct flat_table flat_table_at(struct flat_vector vector, size_t index);
int32_t flat_int_at(struct flat_vector vector, size_t index);
struct span flat_string_at(struct flat_vector vector, size_t index);

/* A vector of 64-bit integers. */
struct flat_vector flat_long_vector(struct flat_table table, size_t slot);
int64_t flat_long_at(struct flat_vector vector, size_t index);

#endif
