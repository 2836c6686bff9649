/*
 * The outputs of a few inferences, held in a temporary file until those that they are compared with
 * have come. {0} is an empty spool. A failure to write or read stays in it until it is asked for.
 */
#ifndef PERFGATE_ANALYZERS_STATS_OUTPUT_SPOOL_H
#define PERFGATE_ANALYZERS_STATS_OUTPUT_SPOOL_H

#include "base/buffer.h"
#include "records/record.h"

#include <stdio.h>

struct spooled_output {
    char *name, *type; /* the second as NumPy spells it; any other is taken for bytes */
    size_t bytes;
    size_t row;   /* the length of its last dimension that is longer than 1; 0 if unknown */
    double scale; /* 0 unless it is quantised */
    double zero_point;
    int64_t offset;

    /* For each item of the batch, a mark for each of its `positions`: '0' for padding. Or empty. */
    struct buffer mask;
    size_t positions, position_stride; /* the second in values */
};

struct output_spool {
    FILE *file;
    int64_t length;
    int cause; /* errno of the first failure */
    VECTOR(struct spooled_output) outputs;
};

/* The outputs of one inference. */
struct spooled_inference {
    struct output_spool *spool;
    size_t first, count;
};

/* Start an output, whose other members the caller sets, and then add its content in parts. */
struct spooled_output *output_spool_start(struct output_spool *spool, const char *name,
                                          const char *type);
void output_spool_add_hex(struct output_spool *spool, struct span digits);

/* Add the `outputs` of a <side>.outputs.json, which perfgate 1 wrote. */
void output_spool_add_stored(struct output_spool *spool, const json_t *outputs);

/* Fails if anything could not be written or read, or if the last output is not whole. */
bool output_spool_check(struct output_spool *spool, struct error *error);

size_t spooled_value_count(const struct spooled_output *output);
bool spooled_is_discrete(const struct spooled_output *output);
bool spooled_is_padding(const struct spooled_output *output, size_t index);

/* That many dequantised values from `first` on, with zeros past the end. */
void output_spool_read(struct output_spool *spool, const struct spooled_output *output,
                       size_t first, size_t count, double *values);

void output_spool_clear(struct output_spool *spool);
void output_spool_release(struct output_spool *spool);

#endif
