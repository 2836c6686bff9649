/* Holds the records that are kept until the edges are known, and then plays both in order. */
#ifndef PERFGATE_ANALYZERS_TRIM_REEL_H
#define PERFGATE_ANALYZERS_TRIM_REEL_H

#include "analyzers/trim/edges.h"
#include "base/buffer.h"

/* Where an excerpt goes. Once `failure` holds an errno, nothing more is written. */
struct outlet {
    bool (*write)(struct outlet *outlet, struct span bytes); /* false leaves the cause in errno */
    int failure;
};

void outlet_add(struct outlet *outlet, struct span bytes);

struct reel {
    struct buffer recent; /* what follows the file's content */
    int file;             /* temporary; -1 until it is needed */
    uint64_t length;
    int failure;
    size_t stretch_count;
    uint64_t *edge_offsets;
    size_t first_touched, last_touched;
};

void reel_init(struct reel *reel, size_t stretch_count);
void reel_release(struct reel *reel);

/* The next record holds an event of this stretch. */
void reel_touch(struct reel *reel, size_t stretch);
void reel_add(struct reel *reel, struct span record);

/* Appends one event of an edge in the reel's format, or nothing if it belongs on another reel. */
typedef void edge_encoder(void *context, const struct event *event, struct buffer *out);

void reel_play(const struct reel *reel, const struct edges *edges, edge_encoder *encode,
               void *context, struct outlet *outlet);

#endif
