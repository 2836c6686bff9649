/* Gathers each operator's time in each inference, to give means once warm-up is known. */
#ifndef PERFGATE_ANALYZERS_PROFILES_SAMPLES_H
#define PERFGATE_ANALYZERS_PROFILES_SAMPLES_H

#include "analyzers/recordings/recording.h"
#include "base/map.h"

enum { LONGEST_PART_NAME = 200 };

struct sample {
    uint32_t part;    /* in the summary's `operators.all` */
    size_t inference; /* a sample of one that never ended is left out */
    double time_ns, inner_ns;
};

/* Start from {.trace = ...}. */
struct samples {
    struct trace_summary *trace;
    struct map positions;
    VECTOR(struct sample) all;
};

/* Find or add a part. MAP_MISSING past MOST_OPERATORS, which the summary then states. */
uint32_t samples_part(struct samples *samples, enum slice_role role, int node, struct span name,
                      struct span label);

void samples_add(struct samples *samples, struct sample sample);
void samples_add_inference(struct samples *samples, int64_t start_ns, int64_t duration_ns);

/* Write the warm-up, the means and the usual times into the summary, and release the samples. */
void samples_finish(struct samples *samples, size_t least_warmup);

/* Give a part another name, keeping its label. */
void part_rename(struct operator_time *part, const char *name);

/* The reverse. "" takes its label away. */
void part_relabel(struct operator_time *part, const char *label);

#endif
