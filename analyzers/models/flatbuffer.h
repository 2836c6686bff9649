/*
 * Bounds-checked access to any FlatBuffer, by slot number. Nothing here fails: what is absent or
 * out of bounds reads as empty, and the second also sets `damaged`, to be checked once at the end.
 */
#ifndef PERFGATE_ANALYZERS_MODELS_FLATBUFFER_H
#define PERFGATE_ANALYZERS_MODELS_FLATBUFFER_H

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

struct flat_table flat_root(struct flatbuffer *buffer);

/* An unsigned little-endian number of `size` bytes. */
uint64_t flat_number(struct flat_table table, size_t slot, size_t size);
struct span flat_string(struct flat_table table, size_t slot);

/* A vector of 4-byte elements: tables, or 32-bit integers. */
struct flat_vector flat_vector(struct flat_table table, size_t slot);
struct flat_table flat_table_at(struct flat_vector vector, size_t index);
int32_t flat_int_at(struct flat_vector vector, size_t index);

#endif
