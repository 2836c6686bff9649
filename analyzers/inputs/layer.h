/* A source that reads from another stream: what decompressors and transcoders share. */
#ifndef PERFGATE_ANALYZERS_INPUTS_LAYER_H
#define PERFGATE_ANALYZERS_INPUTS_LAYER_H

#include "analyzers/inputs/input.h"

enum { MOST_EXPANSION = 1000 };
/* Up to here a stream may expand as it likes, since a short one costs little. */
#define FREE_EXPANSION_BYTES (64 * MIB)

/* Fails once a source has given too much for what it took. */
bool check_expansion(const struct source *source, uint64_t given_bytes, struct error *error);

struct layer {
    struct source source;
    struct input inner;
    uint64_t given_bytes;
};

/* A zeroed struct of `size` bytes that starts with a layer, which has taken over `inner`. */
void *layer_new(size_t size, struct input *inner, struct source operations);
void layer_free(struct source *source);

/* The end of every read: passes on the inner stream's state, and checks the expansion. */
ssize_t layer_give(struct layer *layer, size_t count, struct error *error);

#endif
