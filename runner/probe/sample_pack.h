/*
 * All samples of a benchmark in one file, which perfgate writes for its probes. It is a run of
 * entries, each followed by its content. One of the type PACK_SAMPLE starts a sample and names its
 * file. Those after it are its arrays, little-endian and in C order.
 */
#ifndef PERFGATE_RUNNER_PROBE_SAMPLE_PACK_H
#define PERFGATE_RUNNER_PROBE_SAMPLE_PACK_H

#include "runner/probe/inputs.h"

#define PACK_SAMPLE "sample"
/* Its content says why the array, or with no name the whole file, cannot be read. */
#define PACK_PROBLEM "problem"

/* Laid out alike on every target. */
struct pack_entry {
    uint64_t bytes;
    double low, high; /* of an array's finite values */
    int32_t sizes[MOST_DIMENSIONS];
    uint64_t rank;
    char type[16];
    char name[256]; /* "" for the one array of a .npy file */
};

struct packed {
    struct pack_entry entry;
    uint64_t offset; /* of its content */
};

/* It is read through a window, since mapped pages would count as the model's memory. */
struct pack {
    int descriptor;
    uint64_t bytes, window_offset;
    size_t window_bytes;
    char window[64 * KIB];
};

bool pack_open(struct pack *pack, const char *path, struct error *error);

/* Read the entry at `*offset`, and move that to the next. */
bool pack_next(struct pack *pack, uint64_t *offset, struct packed *packed, struct error *error);

struct shape pack_shape(const struct packed *array);

/* Fail unless the array's values can be an input's of that type, beyond doubt. */
bool pack_check_type(struct pack *pack, const struct packed *array, const char *type_name,
                     struct quantisation quantisation, struct error *error);

/* How an array is to fill a tensor. Both shapes have the same rank. */
struct fitting {
    struct shape from, to; /* what is missing is zero, and what is left over is cut */
    bool repeats_first;    /* but the first dimension is a batch, which is filled with repeats */
    double most;           /* any larger value becomes this */
};

/* Only for an array that passed pack_check_type(). */
bool pack_fill(struct pack *pack, const struct packed *array, struct fitting fitting,
               struct tensor_values tensor, struct error *error);

#endif
