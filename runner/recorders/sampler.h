/* Reads a family's memory and scheduling totals from /proc, and writes what changed. */
#ifndef PERFGATE_RUNNER_RECORDERS_SAMPLER_H
#define PERFGATE_RUNNER_RECORDERS_SAMPLER_H

#include "runner/recorders/family.h"

/* With `takes_peaks`, it reads and resets each process's peak, so that no spike slips by. */
void sampler_write_memory(struct family *family, bool takes_peaks, struct buffer *trace);

void sampler_write_times(struct family *family, struct buffer *trace);

#endif
