/* The CPU time that other processes use during a launch. */
#ifndef PERFGATE_RUNNER_RECORDERS_NEIGHBOURS_H
#define PERFGATE_RUNNER_RECORDERS_NEIGHBOURS_H

#include "runner/recorders/family.h"

struct neighbours {
    int64_t start_ns;
    struct map start_ms_used; /* by process id */
};

void neighbours_start(struct neighbours *neighbours);

/*
 * Write those that ran, and were last seen on a CPU that the family may use. A trace is published,
 * so only this job's own are named, and the rest are added up as one.
 */
void neighbours_write(const struct neighbours *neighbours, const struct family *family,
                      struct buffer *trace);

void neighbours_release(struct neighbours *neighbours);

#endif
