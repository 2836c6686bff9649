/* Compression and encodings: layers that turn one stream of bytes into another. */
#ifndef PERFGATE_ANALYZERS_INPUTS_WRAPPER_H
#define PERFGATE_ANALYZERS_INPUTS_WRAPPER_H

#include "analyzers/inputs/input.h"

enum { MOST_WRAPPERS = 4, MOST_EXPANSION = 1000 };
/* Up to here a stream may expand as it likes, since a short one costs little. */
#define FREE_EXPANSION_BYTES (64 * MIB)

/* Take off every layer that the stream's content shows, so that `input` gives what is inside. */
bool input_unwrap(struct input *input, struct error *error);

/* Fails once a source has given too much for what it took. */
bool check_expansion(const struct source *source, uint64_t given_bytes, struct error *error);

/* By a byte order mark, or by a run of ASCII with a NUL beside each character. */
bool starts_as_utf16(struct span start);

/* Each of these takes over `inner`, and leaves it empty. */
struct source *source_of_deflate(struct input *inner); /* gzip or zlib */
struct source *source_of_zstd(struct input *inner);
struct source *source_of_utf16(struct input *inner); /* where starts_as_utf16() */
struct source *source_without_terminal_returns(struct input *inner);
struct source *source_of_cr_lines(struct input *inner); /* each CR, or CRLF, becomes an LF */

/* What the sources above share. */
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
