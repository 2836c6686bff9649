/* What the check `outputs` says. `whose` is such as "the other side". */
#ifndef PERFGATE_ANALYZERS_DETECTORS_OUTPUTS_WORDS_H
#define PERFGATE_ANALYZERS_DETECTORS_OUTPUTS_WORDS_H

#include "analyzers/stats/answer_limits.h"

/* "cosine 0.9903, SNR 17.1 dB against the other side, over 100 inferences" */
void outputs_add_measures(struct buffer *out, const struct outputs_finding *finding,
                          const struct answer_limits *limits, const char *whose);

/* One sentence. */
void outputs_add_concern(struct buffer *out, const struct answer_concern *concern,
                         const struct agreement *agreement, const char *whose);

const char *outputs_next_step(const struct answer_concern *concern,
                              const struct agreement *agreement, bool against_cpu);

#endif
