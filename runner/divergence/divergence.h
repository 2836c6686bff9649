/* The launches that look inside two workloads whose outputs have diverged. None is timed. */
#ifndef PERFGATE_RUNNER_DIVERGENCE_DIVERGENCE_H
#define PERFGATE_RUNNER_DIVERGENCE_DIVERGENCE_H

#include "records/agreement.h"
#include "records/divergence.h"
#include "runner/launch/workload.h"

/*
 * Fill an empty record, from that output's worst sample. It never fails, but may name no node.
 * `first_tokens` is what a language model took in its first inference, and else 0.
 */
void divergence_find(const struct workload *new, const struct workload *old, size_t first_tokens,
                     const struct output_agreement *output, struct divergence *found);

#endif
