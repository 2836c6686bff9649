/* Sources that read from another stream: decompressors and transcoders, and what they share. */
#ifndef PERFGATE_ANALYZERS_INPUTS_LAYER_H
#define PERFGATE_ANALYZERS_INPUTS_LAYER_H

#include "analyzers/inputs/input.h"
#include "base/quotation.h"

/* Each of these takes over `inner`, and leaves it empty. */
struct source *source_of_deflate(struct input *inner); /* gzip or zlib */
struct source *source_of_zstd(struct input *inner);
/* `encoding` is from encoding_by_mark(). The mark comes out as UTF-8's. */
struct source *source_of_utf16(struct input *inner, const char *encoding);
struct source *source_without_terminal_returns(struct input *inner); /* each CRLF becomes an LF */
struct source *source_of_cr_lines(struct input *inner);              /* and here each lone CR too */
struct source *source_without_quotation(struct input *inner, enum prose prose);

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
void layer_release(struct source *source);

/* The end of every read: passes on the inner stream's state, and checks the expansion. */
ssize_t layer_give(struct layer *layer, size_t count, struct error *error);

#endif
