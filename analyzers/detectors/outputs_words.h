/* What the check `outputs` says. `whose` is such as "the old version". */
#ifndef PERFGATE_ANALYZERS_DETECTORS_OUTPUTS_WORDS_H
#define PERFGATE_ANALYZERS_DETECTORS_OUTPUTS_WORDS_H

#include "analyzers/stats/answer_limits.h"

/* "cosine similarity 0.9903, SNR 17.1 dB against the old version, over 100 inferences" */
void outputs_add_measures(struct buffer *out, const struct outputs_finding *finding,
                          const struct answer_limits *limits, const char *whose);

/* One sentence. */
void outputs_add_concern(struct buffer *out, const struct answer_concern *concern,
                         const struct agreement *agreement, const char *whose);

const char *outputs_next_step(const struct answer_concern *concern,
                              const struct agreement *agreement, bool against_cpu);

#endif
