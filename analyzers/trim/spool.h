/*
 * A spool holds the kept records, in memory and then in a temporary file. The events of the edges
 * are known only at the end, when it writes both out in order.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_SPOOL_H
#define PERFGATE_ANALYZERS_TRIM_SPOOL_H

#include "analyzers/trim/edges.h"
#include "base/buffer.h"

/* Where an excerpt goes. Once `failure` holds an errno, nothing more is written. */
struct byte_sink {
    bool (*write)(struct byte_sink *sink, struct span bytes); /* false leaves the cause in errno */
    int failure;
};

void byte_sink_add(struct byte_sink *sink, struct span bytes);

struct spool {
    struct buffer recent; /* what follows the file's content */
    int file;             /* temporary; -1 until it is needed */
    uint64_t length;
    int failure;
    size_t stretch_count;
    uint64_t *edge_offsets;
    size_t first_noted, last_noted;
};

void spool_init(struct spool *spool, size_t stretch_count);
void spool_release(struct spool *spool);

/* Note that the next record added holds an event of this stretch. */
void spool_note_stretch(struct spool *spool, size_t stretch);
void spool_add(struct spool *spool, struct span record);

/* Appends one event of an edge in the spool's format, or nothing if it belongs on another spool. */
typedef void edge_encoder(void *context, const struct event *event, struct buffer *out);

void spool_write_out(const struct spool *spool, const struct edges *edges, edge_encoder *encode,
                     void *context, struct byte_sink *sink);

#endif
