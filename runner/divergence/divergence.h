/* The launches that look inside two workloads whose outputs have diverged. None is timed. */
#ifndef PERFGATE_RUNNER_DIVERGENCE_DIVERGENCE_H
#define PERFGATE_RUNNER_DIVERGENCE_DIVERGENCE_H

#include "records/divergence.h"
#include "runner/launch/workload.h"

/* Fill an empty record for one inference of that sample. It never fails, but may name no node. */
void divergence_find(const struct workload *new, const struct workload *old, size_t sample,
                     struct divergence *found);

#endif
