/* The samples of a pack as one model takes them. See feed.h for the settings. */
#ifndef PERFGATE_RUNNER_PROBE_SAMPLES_H
#define PERFGATE_RUNNER_PROBE_SAMPLES_H

#include "runner/probe/sample_pack.h"
#include "runner/probe/shapes.h"

struct sample_place {
    uint64_t offset, bytes;
};

/* What the sample that was read last has for one input. */
struct sample_array {
    bool is_there;
    struct packed packed;
    struct shape shape; /* of the input's rank */
};

struct samples {
    const input_list *inputs;
    struct pack pack;
    VECTOR(struct sample_place) chosen; /* in the pack's order */
    struct sample_place *by_size;
    size_t stride, fitted_count;
    bool are_unpadded;     /* set it before samples_read() */
    struct packed current; /* names the file of the sample that was read last */
    struct sample_array *arrays;
};

/* Choose those that the settings `dim` ask for, and fail if the model cannot take one of them. */
bool samples_open(struct samples *samples, const input_list *inputs, struct error *error);

/* An order that starts at the middle size, and of which any stretch has all sizes in its share. */
struct sample_place samples_in_turn(const struct samples *samples, size_t position);

/* Find its arrays, and settle the `shape` of each input. */
bool samples_read(struct samples *samples, struct sample_place place, struct error *error);

/* Put the file of the sample that was read last before the message. Returns false. */
bool samples_blame(const struct samples *samples, struct error *error);

#endif
